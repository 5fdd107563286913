package diff

import (
	"context"
	"errors"
)

func (c *comparison) checkTrust(context.Context) (Trust, error) { return Trust{}, nil }

func (c *comparison) shadow(context.Context, *Pair[[]measure]) error { return errors.ErrUnsupported }

func (c *comparison) explainShadow(context.Context, string) (*Explanation, error) {
	return nil, errors.ErrUnsupported
}
