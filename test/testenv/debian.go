package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// BusyBox returns the path of BusyBox, which is the shell and the tools of the updater's image.
var BusyBox = debianProgram("busybox-static", "1:1.35.0", "bin/busybox")

// distribution returns the path of the reference implementation of a container registry.
var distribution = debianProgram("docker-registry", "2.8.2", "usr/bin/docker-registry")

// debianProgram is for a program that conda-forge lacks. It returns the one on PATH, if there is one.
// Otherwise it unpacks Debian 12's package into the user's cache, which needs no root.
func debianProgram(pkg, version, file string) func(T) string {
	return Shared(func(t T) string {
		path, err := exec.LookPath(filepath.Base(file))
		if err == nil {
			return path
		}
		prefix := installOnce(t, pkg+"-"+strings.TrimPrefix(version, "1:"), func(prefix string) {
			downloads := TempDir(t)
			Must(t, os.Mkdir(filepath.Join(downloads, "partial"), 0o700))
			aptGet := func(args ...string) ([]byte, error) {
				cmd := exec.Command("apt-get", "-o", "Dir::State::Lists="+downloads, "-o", "Dir::Cache="+downloads)
				cmd.Args, cmd.Dir = append(cmd.Args, args...), downloads
				return cmd.CombinedOutput()
			}
			_, _ = aptGet("update") // It fails if any source does. The download shows whether that matters.
			out, err := aptGet("download", pkg+"="+version+"*")
			if err != nil {
				t.Fatalf("%s is needed. Put it on PATH, since apt-get cannot get %s %s: %v\n%s",
					filepath.Base(file), pkg, version, err, out)
			}
			archives, _ := filepath.Glob(filepath.Join(downloads, "*.deb"))
			Output(t, exec.Command("dpkg-deb", "--extract", archives[0], prefix))
		})
		return filepath.Join(prefix, file)
	})
}
