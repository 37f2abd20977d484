// Lays out a document (see document.py) as a PDF or as an HTML page. Strings are shown as they are.
#let data = json(bytes(sys.inputs.document))
#let web = sys.inputs.format == "html"
#let colours = data.colours
#let muted = rgb("#5b6470")
#let hairline = 0.4pt + rgb("#c9ced6")
#let tag(name, class: none, ..rest) = {
  let attrs = rest.named()
  if class != none { attrs.class = class }
  html.elem(name, attrs: attrs, rest.pos().join())
}

// A piece of a formula cannot break, so on paper one that is wider than its `room` is shrunk.
#let piece(source, display, room) = {
  let formula = eval(source, mode: "math")
  let equation = if display { math.equation(math.display(formula.body)) } else { formula }
  if web { return equation }
  context {
    let excess = measure(equation).width / room
    if excess > 1 { box(scale(100% / excess, reflow: true, box(width: (room + 1pt) * excess, equation))) } else { box(equation) }
  }
}
#let formula(node, display: false, room: 13.5cm) = node.pieces.map(source => piece(source, display, room)).join[ ]

// A long name or number with no space in it must still wrap: after underscores, or failing that anywhere.
#let wrappable(words) = {
  if web { return [#words] }
  let cuts(part) = if part.len() > 35 { part.clusters().chunks(10).map(array.join) } else { (part,) }
  show regex("\\S{36,}"): word => word.text.matches(regex("[^_]*_|[^_]+")).map(part => cuts(part.text)).flatten().join(box())
  words
}

#let inline(node, ..room) = {
  if type(node) == str { return wrappable(node) }
  if type(node) == array { return node.map(part => inline(part, ..room)).sum(default: []) }
  if node.kind == "Math" { return formula(node, display: node.large, ..room) }
  if node.kind == "Link" { return link(label(node.anchor), inline(node.text)) }
  if node.kind == "Badge" {
    if web { return tag("span", class: "badge " + node.verdict, node.text) }
    let colour = rgb(colours.at(node.verdict))
    let word = text(fill: colour, weight: "bold", size: 0.88em, node.text)
    return box(fill: colour.lighten(90%), inset: (x: 3pt), outset: (y: 2pt), radius: 2pt, word)
  }
  if web { return tag(if node.style == "muted" { "span" } else { node.style }, class: node.style, node.text) }
  if node.style == "strong" { return strong(wrappable(node.text)) }
  if node.style == "em" { return emph(node.text) }
  if node.style == "muted" { return text(fill: muted, wrappable(node.text)) }
  text(font: "DejaVu Sans Mono", size: 0.8em, wrappable(node.text))
}

#let anchored(body, anchor) = if anchor == none { body } else [#body#label(anchor)]

#let web-table(node) = {
  let row(name, cells) = tag("tr", ..cells.zip(node.columns.clusters()).map(((cell, class)) => tag(name, class: class, inline(cell))))
  let body = tag("tbody", ..node.rows.map(cells => row("td", cells)))
  tag("div", class: "scroll", tag("table", tag("thead", row("th", node.header)), body))
}

#let paper-table(node) = {
  let letters = node.columns.clusters()
  set text(size: 0.92em, number-width: "tabular")
  set par(justify: false)
  block(breakable: node.rows.len() > 12, table(
    columns: letters.map(letter => (w: 2fr, n: 1fr).at(letter, default: auto)),
    align: letters.map(letter => horizon + if letter == "r" { right } else { left }),
    stroke: (_, y) => (top: if y == 0 { 0.8pt } else if y == 1 { 0.5pt } else { hairline }),
    inset: (x: 4.5pt, y: 4pt),
    table.header(..node.header.map(cell => strong(inline(cell)))),
    ..node.rows.map(cells => cells.map(cell => table.cell(breakable: false, inline(cell, room: 8cm)))).flatten(),
    table.hline(stroke: 0.8pt),
  ))
}

#let blocks(nodes) = for node in nodes {
  if node.kind == "Heading" {
    if node.new_page and not web { pagebreak(weak: true) }
    anchored(heading(level: node.level, inline(node.text)), node.anchor)
  } else if node.kind == "Paragraph" {
    if web {
      tag("p", class: if node.small { "small" }, style: "--indent:" + str(node.indent), inline(node.text))
    } else {
      let words = text(size: if node.small { 0.92em } else { 1em }, par(inline(node.text)))
      block(inset: (left: node.indent * 1.2em), sticky: node.leading, words)
    }
  } else if node.kind == "Display" {
    let body = formula(node.formula, display: true)
    let condition = inline(node.condition)
    if web { tag("div", class: "display scroll", body, tag("span", class: "small condition", condition)) } else {
      block(inset: (left: 1.2em), par(justify: false, body + h(1.5em, weak: true) + text(size: 0.92em, condition)))
    }
  } else if node.kind == "Bullets" {
    list(..node.items.map(inline))
  } else if node.kind == "Table" {
    if web { web-table(node) } else { paper-table(node) }
  } else if node.kind == "Picture" {
    let picture = image(bytes(node.svg), format: "svg", alt: node.description)
    if web { tag("figure", picture) } else { align(center, picture) }
  } else if node.kind == "Beside" {
    let columns = node.columns.map(blocks)
    if web { tag("div", class: "beside", ..columns.map(column => tag("div", column))) } else {
      set par(justify: false)
      let cells = columns.map(column => grid.cell(breakable: false, column))
      let headed = node.columns.first().any(part => part.kind == "Heading")
      block(above: if headed { 1.6em } else { auto }, grid(columns: (1fr,) * cells.len(), gutter: 1em, ..cells))
    }
  } else if node.kind == "Card" {
    let (title, aside, body) = (inline(node.title), inline(node.aside), blocks(node.body))
    anchored(if web {
      tag("section", class: "card " + node.verdict, tag("header", tag("span", title), tag("span", class: "muted", aside)), body)
    } else {
      set par(justify: false, spacing: 0.7em)
      let head = block(sticky: true, [#title #h(1fr) #text(size: 0.88em, fill: muted, aside)])
      let rule = 1.5pt + rgb(colours.at(node.verdict)).lighten(35%)
      let card = block.with(width: 100%, stroke: (left: rule), inset: (left: 8pt, y: 2pt))
      // A short card stays on one page.
      context card(breakable: measure(card(head + body), width: 17cm).height > 8cm, spacing: 1.1em, head + body)
    }, node.anchor)
  } else if node.kind == "Folded" {
    if web {
      tag("details", ..if node.open { (open: "") }, tag("summary", node.summary), blocks(node.body))
    } else {
      let (first, ..rest) = node.body
      first.text = ((kind: "Styled", style: "em", text: node.summary + ". "), first.text)
      blocks((first, ..rest))
    }
  }
}

#set document(title: data.title)

#if web {
  tag("main", tag("h1", data.title), tag("p", class: "muted", inline(data.subtitle)), blocks(data.blocks))
} else {
  set page(paper: "a4", margin: (x: 2cm, top: 1.8cm, bottom: 2cm), footer: context {
    set text(size: 8pt, fill: muted)
    [#data.title #h(1fr) #counter(page).display("1 / 1", both: true)]
  })
  set text(font: ("Libertinus Serif", "STIX Two Math"), size: 10pt)
  set par(justify: true, leading: 0.58em, spacing: 0.9em)
  show math.equation: set text(font: "STIX Two Math", size: 0.96em, top-edge: "bounds", bottom-edge: "bounds")
  show heading: set text(fill: rgb("#1d3557"))
  show heading: set par(justify: false)
  show heading.where(level: 1): set text(size: 13pt)
  show heading.where(level: 2): set text(size: 11pt)
  show heading: set block(above: 1.5em, below: 0.8em)
  show link: set text(fill: rgb("#1d3557"))
  block(below: 0.7em, text(size: 18pt, weight: "bold", fill: rgb("#1d3557"), par(justify: false, data.title)))
  block(text(fill: muted, inline(data.subtitle)))
  blocks(data.blocks)
}
