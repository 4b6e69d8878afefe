// The tooltip of everything but the charts. It shows the `data-tip` of the element under the mouse.
'use strict';

function installTooltip() {
  const gap = 14;
  const tooltip = element('div', {id: 'tooltip', role: 'tooltip', hidden: true});
  document.body.append(tooltip);
  document.addEventListener('mousemove', ({target, clientX, clientY}) => {
    tooltip.textContent = target.closest?.('[data-tip]')?.dataset.tip ?? '';
    tooltip.hidden = !tooltip.textContent;
    const beside = (at, size, room) =>
      `${Math.max(0, at + gap + size > room ? at - gap - size : at + gap)}px`;
    tooltip.style.left = beside(clientX, tooltip.offsetWidth, document.documentElement.clientWidth);
    tooltip.style.top = beside(clientY, tooltip.offsetHeight, innerHeight);
  });
  document.addEventListener('scroll', () => {
    tooltip.hidden = true;
  });
}
