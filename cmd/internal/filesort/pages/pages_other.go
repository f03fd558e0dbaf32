//go:build !linux

package pages

import "errors"

const canMap = false

func moveToMapping([]byte, bool, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func discardSpare([]byte) {}

func unmap([]byte) {}
