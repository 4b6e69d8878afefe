# The pages of `--report` in real browsers. make-pages writes them once, and each browser starts once.
if(SHMSIM_SANITIZE)
  shmsim_skipped_test("report: all" "a build with no sanitizers")
elseif(NOT has_report OR NOT simgrid_FOUND OR NOT otf2_FOUND)
  shmsim_skipped_test("report: all" "the libraries of --report, SimGrid and OTF2")
else()
  set(pages ${CMAKE_CURRENT_BINARY_DIR}/pages)
  add_test(NAME "report: each command writes its page"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-pages $<TARGET_FILE:shmsim> ${pages})
  set_tests_properties("report: each command writes its page" PROPERTIES FIXTURES_SETUP report_pages)
  foreach(browser chromium firefox-esr)
    add_test(NAME "report: the pages are right in ${browser}"
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-browser ${browser} ${pages} ${skip_status})
    set_tests_properties("report: the pages are right in ${browser}" PROPERTIES
                         FIXTURES_REQUIRED report_pages SKIP_RETURN_CODE ${skip_status})
  endforeach()
endif()
