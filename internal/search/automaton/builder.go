package automaton

// Bounds limit the making of a table. They never change which lines are selected in the end.
type Bounds struct {
	States int
	Bytes  int // of the table, and of the subsets that its states stand for
	Work   int // instructions looked at
}

// The rows that every table starts with.
const (
	startRow = iota
	matchedRow
	unsureRow
)

// unknown is an entry that has not been worked out yet. No real entry has both a mark and a state.
const unknown = ^Entry(0)

// A builder works out a table's entries, in any order, by the subset construction. It is for one goroutine.
type builder struct {
	stepper    *stepper
	bounds     Bounds
	terminator byte
	invert     bool

	entries []Entry
	keys    [][]byte // of each row's subset
	states  map[string]State
	bytes   int

	origin    origin
	originRow int // whose subset origin has, or -1
	next      subset
	key       []byte
}

func newBuilder(a *Automaton, bounds Bounds) *builder {
	b := &builder{stepper: newStepper(a.program, a.alphabet), bounds: bounds, terminator: a.Terminator, invert: a.invert}
	b.clear()
	return b
}

// clear forgets all rows but the first three.
func (b *builder) clear() {
	b.entries, b.keys, b.states, b.bytes, b.originRow = b.entries[:0], b.keys[:0], map[string]State{}, 0, -1
	b.stateOf(&subset{before: b.stepper.lineStart()})
	b.settle(b.addRow(nil), b.stateAt(matchedRow), b.markOf(true))
	b.settle(b.addRow(nil), b.stateAt(unsureRow), Unsure)
}

func (b *builder) width() int { return len(b.stepper.bytes) }

func (b *builder) stateAt(row int) State { return State(row * b.width()) }

func (b *builder) isFull() bool { return len(b.keys) >= b.bounds.States || b.bytes >= b.bounds.Bytes }

func (b *builder) markOf(matched bool) Mark {
	if matched != b.invert {
		return Selected
	}
	return Rejected
}

func (b *builder) addRow(key []byte) (row int) {
	const entryBytes, overhead = 4, 64 // of the map and the slices, for each row
	b.keys = append(b.keys, key)
	for range b.width() {
		b.entries = append(b.entries, unknown)
	}
	b.bytes += entryBytes*b.width() + 2*len(key) + overhead
	return len(b.keys) - 1
}

// settle makes every byte lead from a row to one state, and gives a line that ends there a mark.
func (b *builder) settle(row int, to State, end Mark) {
	entries := b.entries[b.stateAt(row):][:b.width()]
	for class := range entries {
		entries[class] = Entry(to)
	}
	entries[b.stepper.classOf[b.terminator]] = end.entry()
}

// find returns the state of a subset, if it has one.
func (b *builder) find(s *subset) (state State, found bool) {
	if s.matched {
		return b.stateAt(matchedRow), true
	}
	b.key = s.appendKey(b.key[:0])
	state, found = b.states[string(b.key)]
	return state, found
}

// stateOf returns the state of a subset, which it adds if need be, whatever the bounds.
func (b *builder) stateOf(s *subset) State {
	state, found := b.find(s)
	if !found {
		state = b.stateAt(b.addRow(append([]byte(nil), b.key...)))
		b.states[string(b.key)] = state
	}
	return state
}

// fill works out an entry, and returns it. It fails if that needs a new state and the table is full. The subset that
// found no room is then in b.next.
func (b *builder) fill(row, class int) (entry Entry, ok bool) {
	if row != b.originRow {
		b.origin.fromKey(b.keys[row])
		b.origin.reset()
		b.originRow = row
	}
	if char := b.stepper.bytes[class]; char == b.terminator {
		entry = b.markOf(b.stepper.matchesAtEnd(&b.origin)).entry()
	} else {
		b.stepper.readByte(&b.origin, char, &b.next)
		state, found := b.find(&b.next)
		if !found && b.isFull() {
			return unknown, false
		} else if !found {
			state = b.stateOf(&b.next)
		}
		entry = Entry(state)
	}
	b.entries[int(b.stateAt(row))+class] = entry
	return entry, true
}

// fillAll completes the table, breadth first, so the states that are left out are those that take the most bytes to
// reach. It reports whether none was left out.
func (b *builder) fillAll() (exact bool) {
	exact, unsure := true, b.stateAt(unsureRow)
	for row := 0; row < len(b.keys); row++ { //nolint:intrange // the loop adds rows
		if row == matchedRow || row == unsureRow {
			continue
		}
		if b.stepper.work > b.bounds.Work {
			b.settle(row, unsure, Unsure)
			exact = false
			continue
		}
		for class := range b.width() {
			if _, ok := b.fill(row, class); !ok {
				b.entries[int(b.stateAt(row))+class] = Entry(unsure)
				exact = false
			}
		}
	}
	return exact
}
