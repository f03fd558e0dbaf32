package host

// Forms yields "assembly", if this machine can run it, and then "Go". Meanwhile every Decoder uses that form.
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
