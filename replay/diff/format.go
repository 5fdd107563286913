package diff

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Number writes a whole number with thousands separators.
func Number[N int | int32 | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Count writes a number of things whose plural ends in s, such as "1 pod" or "1,200 pods".
func Count[N int | int32 | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Number(n) + " " + thing + "s"
}

// Seconds writes a wait to about three figures, such as "40ms", "2.5s" or "3m20s".
func Seconds(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	switch size := d.Abs(); {
	case size < time.Second:
		return d.Round(time.Millisecond).String()
	case size < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// Unit is what a Total is measured in.
type Unit string

// The units of totals. Money is in whatever currency the user's prices are.
const (
	Items     Unit = "count"
	Time      Unit = "seconds"
	NodeHours Unit = "node-hours"
	Money     Unit = "money"
)

// Format writes a value of the unit.
func (u Unit) Format(value float64) string {
	switch {
	case u == Time:
		return Seconds(value)
	case u == Items && value == math.Trunc(value) || math.Abs(value) >= 1000:
		return Number(int64(math.Round(value)))
	case u == Items:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

// Signed writes a difference, with a plus sign if it is a rise.
func (u Unit) Signed(value float64) string {
	if value > 0 {
		return "+" + u.Format(value)
	}
	return u.Format(value)
}

// Some lists the first few names of total, and says how many more there are.
func Some(names []string, total int) string {
	text := strings.Join(names, ", ")
	if more := total - len(names); more > 0 {
		text += " and " + Number(more) + " more"
	}
	return text
}
