"""The names of the sample pages, and scripts that find what is wrong with a page."""

SAMPLES = [
    *("usual", "one", "fifty", "none", "keep", "empty", "crowded", "many_shapes"),
    *("hostile", "long", "zero", "nan", "infinite"),
]
MEASUREMENTS = [
    *("usual", "tie", "alone", "many", "zero", "nan", "not_cold", "differing"),
    *("hostile", "hostile_differing", "long", "real"),
]
DEPTHS = ["sorted", "shuffled", "empty", "hostile", "long", "real"]
PAGES = [
    *SAMPLES,
    "real",
    *(f"measured_{name}" for name in MEASUREMENTS),
    *(f"depth_{name}" for name in DEPTHS),
]
HOSTILE = "<x-bad>\"'></title></style></script><script>window.bad=1</script><img src=x>&lt;{}שלום"
HOSTILE += r"\u202e\xff\x00"

OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"

# Whatever is wider than its box, but for the heat map's scroller and text for screen readers.
OVERFLOWS = """
[...document.querySelectorAll('html, body, body :not(svg *)')]
  .filter(each => each.clientWidth > 0 && each.scrollWidth > each.clientWidth + 1)
  .filter(each => !each.matches('.scroller, .unseen'))
  .map(each => each.outerHTML.slice(0, 120))
"""

# Text of the chart that leaves it, or meets other text or a labelled dot.
COLLISIONS = """
[...document.querySelectorAll('.plot')].filter(plot => plot.checkVisibility()).flatMap(plot => {
  const box = each => each.getBoundingClientRect();
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 &&
                         a.top < b.bottom - 1 && b.top < a.bottom - 1;
  const within = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 &&
                           a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const things = [...plot.querySelectorAll('text, .point circle')];
  return [...plot.querySelectorAll('text')]
    .filter(text => !within(box(text), box(plot)) ||
                    things.some(other => other != text && meet(box(text), box(other))))
    .map(text => text.textContent);
})
"""

# Text whose contrast with its background is under 4.5, by the formula of WCAG 2.
FAINT_TEXT = """
[...document.querySelectorAll('body *')].filter(each => {
  if (![...each.childNodes].some(node => node.nodeType == 3 && node.data.trim())) return false;
  if (!each.checkVisibility() || each.matches('title')) return false;
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  let under = each;
  while (getComputedStyle(under).backgroundColor == 'rgba(0, 0, 0, 0)') under = under.parentElement;
  const ratio = light(getComputedStyle(each)[each.matches('text') ? 'fill' : 'color']) /
                light(getComputedStyle(under).backgroundColor);
  return Math.max(ratio, 1 / ratio) < 4.5;
}).map(each => each.outerHTML.slice(0, 120))
"""


def texts(page, selector):
    return page.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)")
