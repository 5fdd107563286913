package policies

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/schedlens/schedlens/datasets"
)

// A value ties a setting to the field of a Policy that holds it, as flag.Value does for a flag.
type value interface {
	fmt.Stringer
	set(text string) error
	// take copies the same setting's value from another policy.
	take(from value)
	accepts() syntax
}

// syntax says what may be typed for a setting.
type syntax struct {
	// hint describes it; it is empty if only a file can give the setting.
	hint string
	// words are the values, or a list's elements, where they are few.
	words []string
	// list is true if commas separate its elements.
	list bool
}

// A field is a value of type T. Without parse, only a file can give it.
type field[T any] struct {
	at     *T
	syntax syntax
	parse  func(string) (T, error)
	format func(T) string
}

func (f field[T]) String() string  { return f.format(*f.at) }
func (f field[T]) take(from value) { *f.at = *from.(field[T]).at }
func (f field[T]) accepts() syntax { return f.syntax }

func (f field[T]) set(text string) error {
	if f.parse == nil {
		return fmt.Errorf("only a file can give this setting")
	}
	parsed, err := f.parse(text)
	if err == nil {
		*f.at = parsed
	}
	return err
}

const (
	valueOn   = "on"
	valueOff  = "off"
	valueNone = "none"
)

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case valueOn, "true", "yes":
		return true, nil
	case valueOff, "false", "no":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither on (true) nor off (false)", text)
}

// toggle is on or off.
func toggle(at *bool) value {
	f := either(at, valueOff, valueOn)
	f.parse = parseSwitch
	return f
}

// either gives names to false and true.
func either(at *bool, no, yes string) field[bool] {
	words := []string{no, yes}
	parse := func(text string) (bool, error) {
		word, err := oneOf(text, words)
		return word == yes, err
	}
	return field[bool]{at, syntax{hint: no + "|" + yes, words: words}, parse, func(b bool) string {
		if b {
			return yes
		}
		return no
	}}
}

func oneOf[T ~string](text string, words []T) (T, error) {
	for _, word := range words {
		if strings.EqualFold(text, string(word)) {
			return word, nil
		}
	}
	names := plain(words)
	return "", fmt.Errorf("%q is not one of %s%s", text, strings.Join(names, ", "), datasets.Suggest(text, names))
}

func plain[T ~string](words []T) []string {
	return mapped(words, func(word T) string { return string(word) })
}

func mapped[From, To any](from []From, convert func(From) To) []To {
	var to []To
	for _, element := range from {
		to = append(to, convert(element))
	}
	return to
}

// enum is one of a few words.
func enum[T ~string](at *T, words ...T) value {
	names := plain(words)
	return field[T]{at, syntax{hint: strings.Join(names, "|"), words: names},
		func(text string) (T, error) { return oneOf(text, words) },
		func(word T) string { return string(word) }}
}

// number is an integer or a fraction from low to high.
func number[T int | int32 | int64 | float64](at *T, low, high T) value {
	format := func(n T) string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }
	hint := format(low) + " to " + format(high)
	if float64(high) >= math.MaxInt32 {
		hint = format(low) + " or more"
	}
	kind := "whole number"
	if _, fraction := any(low).(float64); fraction {
		kind = "number"
	}
	return field[T]{at, syntax{hint: hint}, func(text string) (T, error) {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || float64(T(n)) != n || T(n) < low || T(n) > high {
			return 0, fmt.Errorf("%q is not a %s from %s to %s", text, kind, format(low), format(high))
		}
		return T(n), nil
	}, format}
}

// longestDuration keeps virtual time far from overflow.
const longestDuration = 10 * 365 * 24 * time.Hour

// duration is a length of time of at least least.
func duration(at *time.Duration, least time.Duration) value {
	return field[time.Duration]{at, syntax{hint: "a duration"}, func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil || d < least || d > longestDuration {
			return 0, fmt.Errorf("%q is not a duration from %s to ten years; write one as 90s or 10m", text, least)
		}
		return d, nil
	}, formatDuration}
}

// formatDuration writes 5m, not 5m0s.
func formatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return text
}

// list is names separated by commas, or "none". If words are given, it holds only those.
func list[T ~string](at *[]T, words ...T) value {
	hint := "NAME,..."
	if len(words) > 0 {
		hint = strings.Join(plain(words), "|") + ",..."
	}
	return listOf(at, syntax{hint: hint, words: plain(words)}, func(text string) (T, error) {
		if len(words) == 0 {
			return T(text), nil
		}
		return oneOf(text, words)
	}, func(word T) string { return string(word) })
}

func listOf[T comparable](at *[]T, accepts syntax, parse func(string) (T, error), format func(T) string) value {
	accepts.list = true
	return field[[]T]{at, accepts, func(text string) ([]T, error) {
		if text == valueNone && len(accepts.words) == 0 {
			return nil, nil
		}
		var elements []T
		if strings.Count(text, ",") >= mostListed {
			return nil, fmt.Errorf("there are over %d elements, which is the limit", mostListed)
		}
		for part := range strings.SplitSeq(text, ",") {
			if strings.TrimSpace(part) == "" {
				return nil, fmt.Errorf("%q has an empty element", text)
			}
			element, err := parse(strings.TrimSpace(part))
			if err != nil {
				return nil, err
			}
			if slices.Contains(elements, element) {
				return nil, fmt.Errorf("%q is there twice", part)
			}
			elements = append(elements, element)
		}
		return elements, nil
	}, func(elements []T) string { return joined(mapped(elements, format), ",") }}
}

// fromFile is a value that only a file can give. Values that differ must be formatted differently.
func fromFile[T any](at *T, format func(T) string) value {
	return field[T]{at: at, format: format}
}

func joined(parts []string, separator string) string {
	if len(parts) == 0 {
		return valueNone
	}
	return strings.Join(parts, separator)
}
