package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// mostKeys limits a mapping, because the YAML library compares each pair of its keys.
	mostKeys = 1000
	// deepestYAML also ends the walk of an alias that is inside its own anchor.
	deepestYAML = 200
	// mostGrowth is how many times its own size a text may be with its aliases written out.
	mostGrowth = 200
)

// ErrYAMLLimit is what YAMLDocuments wraps for text that is well formed and too large.
var ErrYAMLLimit = errors.New("which is the limit")

// YAMLDocuments parses YAML or JSON that a person wrote. What it returns is small enough to walk
// with every alias followed.
func YAMLDocuments(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	room := yamlRoom(min(mostGrowth*len(text), 2*MaxTextBytes))
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if err := room.take(document, 0); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// A yamlRoom is how many more bytes a text may have with its aliases written out.
type yamlRoom int

func (r *yamlRoom) take(node *yaml.Node, depth int) error {
	switch *r -= yamlRoom(1 + len(node.Value)); {
	case *r < 0:
		return fmt.Errorf("its aliases make it over %d times as large or over %d MiB, %w", mostGrowth, 2*MaxTextBytes>>20, ErrYAMLLimit)
	case depth > deepestYAML:
		return fmt.Errorf("line %d: values are nested over %d deep, %w", node.Line, deepestYAML, ErrYAMLLimit)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*mostKeys:
		return fmt.Errorf("line %d: a mapping has over %d keys, %w", node.Line, mostKeys, ErrYAMLLimit)
	case node.Kind == yaml.AliasNode:
		return r.take(node.Alias, depth+1)
	}
	for _, child := range node.Content {
		if err := r.take(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
