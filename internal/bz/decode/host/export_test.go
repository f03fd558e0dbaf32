package host

// Forms makes the fast stages take each form that this machine can run, and yields its name.
func Forms(yield func(string) bool) {
	defer func(was bool) { useAssembly = was }(useAssembly)
	if useAssembly && !yield("assembly") {
		return
	}
	useAssembly = false
	yield("Go")
}

// Held returns the bytes of memory that b holds.
func (b *Decoded) Held() int { return cap(b.data) }
