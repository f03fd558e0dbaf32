//go:build !amd64 || purego

package quick

func vectorForms() []form { return nil }
