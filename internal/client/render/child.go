package render

import (
	"encoding/gob"
	"errors"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
)

// The limits on one render.
const (
	maxDuration      = 10 * time.Second
	maxMemory        = 256 << 20
	maxStack         = 16 << 20
	maxUnpackedChart = 32 << 20
)

// The exit codes of a child that has met a limit. Go's own for a crash is 2.
const (
	exitTooSlow  = 3
	exitTooLarge = 4
)

const childArgument = "--render-for-parent"

// The child is this program again. Taking over here, and not in main, makes that work in any program that renders,
// including a test binary, which would otherwise run its tests again.
func init() {
	if len(os.Args) == 2 && os.Args[1] == childArgument {
		serve()
		os.Exit(0)
	}
}

// serve renders jobs until the parent closes the pipe.
func serve() {
	decoder, encoder := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr // What a library prints must not end up among the replies.
	http.DefaultTransport = noNetwork{}
	archive.MaxDecompressedChartSize = maxUnpackedChart
	debug.SetMaxStack(maxStack)
	debug.SetMemoryLimit(maxMemory * 3 / 4)

	ask := func(path string) (answer file) {
		if encoder.Encode(reply{Path: path}) != nil || decoder.Decode(&answer) != nil {
			os.Exit(0)
		}
		return answer
	}
	for {
		var work job
		if decoder.Decode(&work) != nil {
			return
		}
		done := make(chan struct{})
		go enforceLimits(done)
		output := work.run(ask)
		close(done)
		if encoder.Encode(reply{Output: &output}) != nil {
			return
		}
	}
}

func (j job) run(ask func(path string) file) rendering.Output {
	found := &scanner{marker: j.Input.Marker}
	var err error
	if j.Input.IsChart {
		err = renderChart(j, found)
	} else {
		err = buildKustomization(j.Input.Source, ask, found)
	}
	if err != nil {
		// The objections of a schema may be why a template fails.
		return rendering.Output{Failure: err.Error(), Objections: found.Objections}
	}
	return found.Output
}

// enforceLimits ends the process if a render takes too long or too much, since neither library can be interrupted.
func enforceLimits(done <-chan struct{}) {
	deadline, tick := time.After(maxDuration), time.Tick(20*time.Millisecond)
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for {
		select {
		case <-done:
			return
		case <-deadline:
			os.Exit(exitTooSlow)
		case <-tick:
			metrics.Read(memory)
			if memory[0].Value.Uint64()-memory[1].Value.Uint64() > maxMemory {
				os.Exit(exitTooLarge)
			}
		}
	}
}

var errNoNetwork = errors.New("a render has no network")

// noNetwork replaces the transport with which Kustomize would download a file.
type noNetwork struct{}

func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) { return nil, errNoNetwork }
