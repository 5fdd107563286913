package ingest

// Files returns the names of the files that Read would open for paths, in order.
func Files(paths []string) ([]string, error) {
	files, err := findFiles(paths, Options{})
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Name
	}
	return names, err
}
