package screen

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"hop/internal/link"
)

const maxReason = 200

// Classifier asks a service that follows the contract in docs/abuse.md.
type Classifier struct{ URL, Key string }

// Source implements Judge.
func (Classifier) Source() link.Source { return link.ByClassifier }

// Judge implements Judge.
func (c Classifier) Judge(ctx context.Context, targets []string) ([]Opinion, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(struct {
		URLs []string `json:"urls"`
	}{targets}); err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if c.Key != "" {
		header.Set("Authorization", "Bearer "+c.Key)
	}
	data, _, err := ask(ctx, http.MethodPost, c.URL, header, &body)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Results []struct {
			URL string
			Opinion
		}
	}
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, fmt.Errorf("the answer is not the JSON of the contract: %w", err)
	}
	byTarget := map[string]Opinion{}
	for _, r := range answer.Results {
		byTarget[r.URL] = Opinion{r.Verdict, fmt.Sprintf("%.*s", maxReason, strings.ReplaceAll(r.Reason, "\x00", ""))}
	}
	found := make([]Opinion, len(targets))
	for i, target := range targets {
		if found[i] = byTarget[target]; !slices.Contains(verdicts[1:], found[i].Verdict) {
			return nil, errors.New("the answer does not say allow, warn or block of every URL, spelled as it was sent")
		}
	}
	return found, nil
}
