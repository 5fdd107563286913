package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	unknownKey = regexp.MustCompile(`field (.+) not found in type \S+`)
	wrongType  = regexp.MustCompile("cannot unmarshal !!(\\w+) (`.*` )?into .+")
)

// DecodeYAML decodes one document that a person wrote, in YAML or JSON. A key that T lacks is
// an error, and each error starts with name and gives the line.
func DecodeYAML[T any](name string, text []byte) (T, error) {
	var value T
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(&value)
	for err == nil {
		var next yaml.Node
		if err = decoder.Decode(&next); errors.Is(err, io.EOF) {
			return value, nil
		}
		if err == nil && next.Content[0].Tag != "!!null" {
			err = fmt.Errorf("line %d: a second document starts here; merge it into the first", next.Line)
		}
	}
	if errors.Is(err, io.EOF) {
		return value, fmt.Errorf("%s is empty", name)
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = strings.Join(mismatch.Errors, "\n"+name+": ")
		message = unknownKey.ReplaceAllString(message, `unknown key "$1"; check its spelling and indentation`)
		message = wrongType.ReplaceAllString(message, "the value ${2}is not of the kind that this key takes")
	}
	return value, fmt.Errorf("%s: %s", name, message)
}
