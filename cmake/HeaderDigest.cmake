# A script that writes the C++ file OUTPUT, which defines a digest of the files HEADERS.
set(digest "")
foreach(header IN LISTS HEADERS)
  file(SHA1 ${header} own)
  string(SHA1 digest "${digest}${own}")
endforeach()
file(WRITE ${OUTPUT} "extern \"C\" const char shmsim_header_digest[];
const char shmsim_header_digest[] = \"${digest}\";
")
