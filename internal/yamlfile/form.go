package yamlfile

import "bytes"

// form is a value as it will be written: a scalar, a list or a mapping.
type form struct {
	scalar *string
	// items of a mapping are keys and values in turn.
	items []form
	// width is about what it would take on one line.
	width int
	// block puts each item or entry on a line of its own.
	list, block bool
}

func (f *form) add(item form) {
	f.items = append(f.items, item)
	f.width += item.width + len(", ")
}

// write goes on from the present column. Newline starts another line at that column.
func (f *form) write(out *bytes.Buffer, newline string) {
	switch {
	case f.scalar != nil:
		out.WriteString(*f.scalar)
	case f.block && f.list:
		f.writeItems(out, "- ", newline+"- ", "", newline+"  ")
	case f.block:
		f.writeItems(out, "", newline, "", newline+"  ")
	case f.list:
		f.writeItems(out, "[", ", ", "]", "")
	default:
		f.writeItems(out, "{", ", ", "}", "")
	}
}

func (f *form) writeItems(out *bytes.Buffer, before, between, after, deeper string) {
	out.WriteString(before)
	for i, item := range f.items {
		switch isValue := !f.list && i%2 == 1; {
		case isValue && item.block:
			out.WriteString(":" + deeper)
		case isValue:
			out.WriteString(": ")
		case i > 0:
			out.WriteString(between)
		}
		item.write(out, deeper)
	}
	out.WriteString(after)
}
