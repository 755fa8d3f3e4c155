package functions

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"baton/pipeline/hclspec/schema"
	"baton/pipeline/hclspec/values"
)

func textFunctions() map[string]function.Function {
	return map[string]function.Function{
		"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix), "strcontains": textTest(strings.Contains),
		"basename": textMap(path.Base), "dirname": textMap(path.Dir), "stem": textMap(Stem),
		"urlencode":    textMap(url.QueryEscape),
		"base64encode": textMap(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
		"base64decode": define(cty.String, base64Decode, nil, stringParam("text")),
		"sha256": textMap(func(text string) string {
			sum := sha256.Sum256([]byte(text))
			return hex.EncodeToString(sum[:])
		}),
		"tonumber": define(cty.Number, toNumber, nil, function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}),
	}
}

// Stem is a path's last part less its extension. A leading dot starts no extension.
func Stem(file string) string {
	base := path.Base(file)
	if stem := strings.TrimSuffix(base, path.Ext(base)); stem != "" {
		return stem
	}
	return base
}

func textMap(change func(string) string) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(change(args[0].AsString())), nil
	}, nil, stringParam("text"))
}

func textTest(test func(text, part string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, nil, stringParam("text"), stringParam("part"))
}

func base64Decode(args []cty.Value) (cty.Value, error) {
	data, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil || !utf8.Valid(data) {
		return cty.NilVal, errors.New("this is not UTF-8 text in base64")
	}
	return cty.StringVal(string(data)), nil
}

func toNumber(args []cty.Value) (cty.Value, error) {
	if args[0].IsNull() {
		return cty.NullVal(cty.Number), nil
	}
	number, err := values.Convert(args[0], schema.Number)
	if err != nil {
		return cty.NilVal, fmt.Errorf("it takes a number, but %w", err)
	}
	return number, nil
}
