// Package render renders Helm charts and kustomizations with their own libraries, and downloads charts.
//
// A template can loop, or overflow the stack past any recover, and Kustomize fetches whatever URL it is given.
// So rendering happens in a child process of this same program, which has an empty environment, no network,
// a deadline and a memory limit. It returns images and names, and never a value or a library's error, which may hold secrets.
package render

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
)

// A Renderer renders one source at a time, in a child process that it starts when it is first needed.
// The child ends with this process. The zero Renderer is ready, and safe for concurrent use.
type Renderer struct {
	once sync.Once
	// idle holds the child while no render uses it. It holds nil if none is running.
	idle chan *child
	// crashes holds the errors of each source whose render has ended the child. Only the holder of the child uses it.
	crashes map[origin][]error
}

// An origin is where a source comes from, whatever its settings.
type origin struct{ url, revision, path, chart string }

// maxCrashes is how often a source may end the child, with one Application's values or another's, before it is given up.
const maxCrashes = 3

// A Downloader returns the archive of a chart.
type Downloader func(gitfiles.Dependency) (string, error)

// A job is what the child is asked to render. It has no Tree: the child asks for each file that Kustomize reads.
type job struct {
	Input rendering.Input
	// A chart comes as an Archive, or as Files.
	Archive string
	Files   map[string]string
}

// A reply is either the child's result, or its question about the file at Path.
type reply struct {
	Output *rendering.Output
	Path   string
}

// A file is the answer to such a question.
type file struct {
	Exists, IsDir    bool
	Text, Unreadable string
}

// Render returns an error if the source could not be tried. One that Helm or Kustomize refuses has a Failure instead.
func (r *Renderer) Render(ctx context.Context, input rendering.Input, download Downloader) (rendering.Output, error) {
	work, err := newJob(input, download)
	if err != nil {
		return rendering.Output{}, err
	}
	r.once.Do(func() {
		r.idle, r.crashes = make(chan *child, 1), map[origin][]error{}
		r.idle <- nil
	})
	var process *child
	select {
	case process = <-r.idle:
	case <-ctx.Done():
		return rendering.Output{}, ctx.Err()
	}
	defer func() { r.idle <- process }()

	from := origin{input.Source.RepoURL, input.Source.TargetRevision, input.Source.Path, input.Source.Chart}
	if crashes := r.crashes[from]; len(crashes) >= maxCrashes {
		return rendering.Output{}, crashes[0]
	}
	if process == nil {
		if process, err = startChild(); err != nil {
			return rendering.Output{}, fmt.Errorf("the provider cannot start a process to render it: %w", err)
		}
	}
	slog.DebugContext(ctx, "Rendering a source", "path", input.Source.Path, "chart", input.Source.Chart)
	output, err := process.render(ctx, work, input.Tree)
	if err != nil {
		process = nil
	}
	if err != nil && ctx.Err() == nil {
		r.crashes[from] = append(r.crashes[from], err)
	}
	return output, err
}

func newJob(input rendering.Input, download Downloader) (job, error) {
	work, source := job{Input: input}, input.Source
	work.Input.Tree = nil
	var err error
	switch {
	case !input.IsChart && input.Tree == nil:
		return job{}, errors.New("the provider reads a kustomization only from git")
	case !input.IsChart:
		return work, nil
	case input.Tree == nil:
		work.Archive, err = download(chartOf(source))
		return work, err
	}
	chart, err := input.Tree.ChartFiles(source.Path)
	if err != nil {
		return job{}, err
	}
	work.Files = chart.Files
	for name, dependency := range chart.Downloads {
		if work.Files[name], err = download(dependency); err != nil {
			return job{}, err
		}
	}
	return work, nil
}

// chartOf returns the chart of a source that is not in git.
func chartOf(source rendering.Source) gitfiles.Dependency {
	chart := gitfiles.Dependency{Repository: source.RepoURL, Version: source.TargetRevision}
	// Argo CD takes a URL with this scheme for the whole name of the artifact, and ignores the chart's name.
	if !strings.HasPrefix(source.RepoURL, "oci://") {
		chart.Name = source.Chart
	}
	return chart
}

// A child is a process that runs serve.
type child struct {
	command *exec.Cmd
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func startChild() (*child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(program, childArgument)
	// Without a PATH, Kustomize finds no git to fetch a remote base with.
	command.Env = []string{}
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &child{command: command, encoder: gob.NewEncoder(input), decoder: gob.NewDecoder(output)}, command.Start()
}

// render has the child do a job. After an error the child is gone.
func (c *child) render(ctx context.Context, work job, tree gitfiles.Tree) (rendering.Output, error) {
	kill := func() { _ = c.command.Process.Kill() } // It fails only if the child has ended.
	cancelKill := context.AfterFunc(ctx, kill)
	output, err := c.exchange(work, tree)
	if cancelKill() && err == nil {
		return output, nil
	}
	kill()
	_ = c.command.Wait() // The exit code says all that the error does.
	if ctx.Err() != nil {
		return rendering.Output{}, ctx.Err()
	}
	switch c.command.ProcessState.ExitCode() {
	case exitTooSlow:
		return rendering.Output{}, fmt.Errorf("rendering it takes more than %s, which is the limit", maxDuration)
	case exitTooLarge:
		return rendering.Output{}, fmt.Errorf("rendering it takes more than %d MiB of memory, which is the limit", maxMemory>>20)
	}
	return rendering.Output{}, errors.New("rendering it crashes, as it does when a template calls itself")
}

// exchange sends a job, and answers the child's questions until it has the result.
func (c *child) exchange(work job, tree gitfiles.Tree) (rendering.Output, error) {
	err := c.encoder.Encode(work)
	for err == nil {
		var got reply
		if err = c.decoder.Decode(&got); err != nil {
			break
		}
		if got.Output != nil {
			return *got.Output, nil
		}
		var answer file
		if entry := tree.Follow(got.Path); entry != nil {
			answer = file{Exists: true, IsDir: entry.IsDir(), Text: entry.Text, Unreadable: entry.Unreadable}
		}
		err = c.encoder.Encode(answer)
	}
	return rendering.Output{}, err
}
