package provider

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/client-go/util/homedir"
)

// orEnv returns an argument, or else a variable, without the white space that files and shells leave around it.
func orEnv(argument, variable string) string {
	return cmp.Or(strings.TrimSpace(argument), env(variable))
}

func env(variable string) string { return strings.TrimSpace(os.Getenv(variable)) }

// flagOrEnv is orEnv for a boolean.
func flagOrEnv(argument *bool, variable string) (bool, error) {
	if argument != nil {
		return *argument, nil
	}
	on, err := strconv.ParseBool(cmp.Or(env(variable), "false"))
	if err != nil {
		return false, fmt.Errorf("the variable %s must be true or false", variable)
	}
	return on, nil
}

func expandHome(file string) string {
	rest, inHome := strings.CutPrefix(filepath.ToSlash(file), "~/")
	if inHome {
		return filepath.Join(homedir.HomeDir(), rest)
	}
	return file
}
