// An examinee's report. The values arrive as JSON, so no name or descriptor is ever read as markup.
#let common = json(bytes(sys.inputs.common))
#let report = json(bytes(sys.inputs.page))
#let words = common.words

#let blue = rgb("12508f")
#let orange = rgb("b85400")
#let soft = rgb("545e6b")
#let rule = 0.5pt + rgb("d5dae1")

#set document(title: words.title)
#set page(paper: common.paper, margin: 20mm)
#set text(
  font: common.fonts,
  size: 10.5pt,
  fill: rgb("1d2530"),
  lang: common.language.split("-").first(),
  dir: if common.direction == "rtl" { rtl } else { ltr },
)
#set par(spacing: 0.95em)
#show heading: set text(size: 12.5pt, fill: blue)
#show heading: set block(above: 1.6em, below: 0.8em)

#let small(body) = text(size: 9pt, fill: soft, body)

// A shape for every status, so that nothing rests on colour alone.
#let mark(status) = box(width: 14pt, baseline: 0.5pt, {
  if status in ("mastered", "stronger") {
    circle(radius: 4pt, fill: blue, stroke: 1.2pt + blue)
  } else if status in ("practise", "weaker") {
    circle(radius: 4pt, stroke: 1.2pt + orange)
  } else if status == "not_assessed" {
    move(dy: -4pt, line(length: 8pt, stroke: 1.2pt + soft))
  } else {
    box(width: 8pt, height: 8pt, radius: 4pt, stroke: 1.2pt + soft, clip: true,
      rect(width: 4pt, height: 8pt, fill: soft))
  }
})

#let header = block(width: 100%, inset: (bottom: 10pt), stroke: (bottom: 2pt + blue), {
  if report.name != "" { block(below: 10pt, text(fill: soft, words.title)) }
  block(below: 12pt, text(size: 20pt, weight: "bold", if report.name == "" { words.title } else { report.name }))
  report.details.map(detail => box(small(detail.label) + " " + detail.value)).join(h(1.5em) + " ")
})

#let level(section) = {
  let own = section.points.first()
  heading(section.heading + words.colon + own.label)
  grid(
    columns: report.levels.map(_ => 1fr),
    gutter: 2pt,
    inset: (x: 2pt, y: 8pt),
    align: center + horizon,
    ..report.levels.map(rung => if rung.current {
      grid.cell(fill: blue, text(fill: white, weight: "bold", rung.label))
    } else {
      grid.cell(fill: rgb("eef3f9"), text(fill: soft, rung.label))
    }),
  )
  par(own.text)
}

#let skills = {
  heading(words.skills)
  grid(
    columns: (1.25fr, 1fr, 1fr),
    inset: (x: 4pt, y: 7pt),
    stroke: (bottom: rule),
    small(words.skill), small(words.result), if common.view == "mastery" { small(words.certainty) },
    ..for skill in report.skills {
      (
        text(weight: "bold", skill.label),
        mark(skill.status) + skill.result,
        if skill.share == none { skill.certainty } else {
          rect(width: 1pt + skill.share * 99%, height: 8pt, fill: blue)
        },
      )
    },
  )
}

#let advice(section) = {
  if section.heading == "" { v(0.6em) } else { heading(section.heading) }
  for point in section.points {
    par(if point.label != "" { text(weight: "bold", point.label + words.colon) } + point.text)
    if point.example != "" {
      block(width: 100%, inset: 7pt, fill: rgb("fbf4ec"), above: 0.7em, below: 1.1em,
        text(size: 9.5pt, text(weight: "bold", words.example + words.colon) + point.example))
    }
  }
}

#let body = {
  header
  report.sections.filter(section => section.kind == "level").map(level).join()
  if report.skills != () { skills }
  report.sections.filter(section => section.kind != "level").map(advice).join()
  if report.skills != () {
    block(width: 100%, above: 2em, inset: (top: 7pt), stroke: (top: rule),
      small(if common.view == "mastery" { words.certainty_note } else { words.relative_note }))
  }
}

// A report that is too long is set wider and scaled down, so that it stays on one page.
// Measuring doubles the time, so "fit" is asked for only once a report has run over.
#if "fit" not in sys.inputs { body } else { layout(room => {
  let sheet(width) = block(width: width, breakable: false, body)
  let height = measure(sheet(room.width)).height
  if height <= room.height { return sheet(room.width) }
  let factor = calc.pow(room.height / height, 0.7)
  let wide = sheet(room.width / factor)
  factor = calc.min(factor, room.height / measure(wide).height)
  place(top + start, scale(factor * 100%, reflow: true, wide))
}) }
