package automaton

// A Confirmer decides whether lines are selected, whatever the bounds of their Automaton. It is for one goroutine.
type Confirmer struct {
	automaton *Automaton
	builder   *builder
	state     State // in the builder's own table
}

// Confirmer returns a Confirmer at the start of a line. Releasing it saves the next one from making the same states.
func (a *Automaton) Confirmer() *Confirmer {
	const fraction = 8 // of the table's memory, since each thread may have a Confirmer
	c := a.confirmers.Get()
	if c.builder == nil {
		c.automaton = a
		c.builder = newBuilder(a, Bounds{States: a.bounds.States, Bytes: a.bounds.Bytes / fraction})
	}
	c.state = LineStart
	return c
}

// Release must be the Confirmer's last use.
func (c *Confirmer) Release() { c.automaton.confirmers.Put(c) }

// Extend reads more of a line. None of the bytes may be a terminator.
func (c *Confirmer) Extend(text []byte) {
	for _, b := range text {
		if c.state == c.automaton.MatchedState {
			return
		}
		c.state = c.next(b).State()
	}
}

// EndLine reports whether the line is selected, and starts another.
func (c *Confirmer) EndLine() (selected bool) {
	entry := c.next(c.automaton.Terminator)
	c.state = LineStart
	return entry.Mark() == Selected
}

// Selects reports whether a whole line, without its terminator, is selected.
func (c *Confirmer) Selects(line []byte) bool {
	c.Extend(line)
	return c.EndLine()
}

func (c *Confirmer) next(char byte) Entry {
	b, class := c.builder, int(c.automaton.Classes[char])
	if entry := b.entries[int(c.state)+class]; entry != unknown {
		return entry
	}
	if entry, ok := b.fill(int(c.state)/b.width(), class); ok {
		return entry
	}
	b.clear()
	return Entry(b.stateOf(&b.next))
}
