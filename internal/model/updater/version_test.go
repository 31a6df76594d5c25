package updater

import "testing"

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]Version{
		"1.3.0": {1, 3, 0}, "v0.18": {0, 18, 0}, "1": {1, 0, 0}, "1.2.0-rc1": {1, 2, 0}, "": {}, "latest": {}, "0": {}, "0.0.1": {},
	} {
		if got, err := ParseVersion(text); got != want || (err == nil) != want.Known() {
			t.Errorf("ParseVersion(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseVersionTrims(t *testing.T) {
	got, _ := ParseVersion(" 1.2\n")
	expect(t, got, Version{1, 2, 0})
}

func TestVersionOrder(t *testing.T) {
	for v, want := range map[Version][2]bool{
		{}: {false, false}, {0, 18, 5}: {true, false}, {1, 0, 9}: {true, false}, {1, 1, 0}: {true, false}, {1, 1, 1}: {false, true}, {2, 0, 0}: {false, true},
	} {
		if got := [2]bool{v.Before(1, 1, 1), v.AtLeast(1, 1, 1)}; got != want {
			t.Errorf("%v is before, at least 1.1.1: %v, want %v", v, got, want)
		}
	}
}
