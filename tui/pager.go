package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A pager scrolls and searches text, as less does.
type pager struct {
	lines       []line
	top, height int
	// pattern is in lower case, and found is the line of the match last gone to.
	pattern string
	found   int
	// laidOut is the width that lines were written for. Zeroing it has them written again.
	laidOut int
}

func (p *pager) show(write func(width int) []line, width, height int) []line {
	if p.laidOut != width {
		p.lines, p.laidOut = write(width), width
	}
	p.height = height
	p.scroll(0)
	var visible []line
	for _, l := range p.lines[p.top:min(len(p.lines), p.top+height)] {
		visible = append(visible, p.marked(l))
	}
	return visible
}

func (p *pager) scroll(by int) { p.top = clamp(p.top+by, len(p.lines)-p.height+1) }

func (p *pager) marked(l line) line {
	before, _, found := strings.Cut(strings.ToLower(l.String()), p.pattern)
	if !found || p.pattern == "" {
		return l
	}
	from := ansi.StringWidth(before)
	to := from + ansi.StringWidth(p.pattern)
	return join(l.slice(0, from), l.slice(from, to).with(inverse), p.marked(l.slice(to, l.width())))
}

func (p *pager) find(direction int) effect {
	at, found := seek(p.found, direction, len(p.lines), func(at int) bool { return mentions(p.pattern, p.lines[at].String()) })
	if !found {
		return say(fmt.Sprintf("There is no further %q.", p.pattern))
	}
	p.found, p.top = at, at
	return nil
}

func (p *pager) askForPattern() effect {
	return ask(&prompt{label: "/", help: "text to find; then n and N go to the next and the previous", submit: func(text string) (effect, error) {
		p.pattern, p.found = strings.ToLower(text), p.top-1
		return p.find(1), nil
	}})
}

func (p *pager) actions() []action {
	searching := p.pattern != ""
	return append([]action{
		bind("end the search", just(func() { p.pattern = "" }), "esc").hinted("end search").when(searching),
		bind("next match", func() effect { return p.find(1) }, "n").hinted("next match").when(searching),
		bind("previous match", func() effect { return p.find(-1) }, "N").when(searching),
		bind("search", p.askForPattern, "/"),
	}, moves(p.scroll, p.height-1)...)
}

func (p *pager) status() string {
	switch below := len(p.lines) - p.top - p.height; {
	case below > 0:
		return fmt.Sprintf("↓ %d more", below)
	case p.top > 0:
		return "end"
	}
	return ""
}

// A page is a view of nothing but text.
type page struct {
	pager
	name  string
	write func(width int) []line
}

func (p *page) title() string                 { return p.name }
func (p *page) needs() *job                   { return nil }
func (p *page) draw(width, height int) []line { return p.show(p.write, width, height) }

func yamlPage(title line, text string) *page {
	return &page{name: "yaml", write: func(width int) []line {
		lines := []line{rule(title, width)}
		for row := range strings.Lines(text) {
			row = strings.ReplaceAll(strings.TrimRight(row, "\r\n"), "\t", " ")
			if key, value, found := strings.Cut(row, ":"); strings.HasPrefix(row, "#") {
				lines = append(lines, paragraph(nil, dim, row, width)...)
			} else if found {
				lines = append(lines, join(accent.of(key+":"), plain.of(value)))
			} else {
				lines = append(lines, plain.of(row))
			}
		}
		return lines
	}}
}
