package bzip2_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/blocksort/blocksort/bzip2"
)

// Wikidata's dump is one JSON array with an entity on each line. The workers parse the lines, and the loop prints the
// cities in the dump's order.
func ExampleMapRecords_wikidata() {
	dump, err := os.Open("testdata/examples/entities.json.bz2")
	if err != nil {
		log.Panic(err)
	}
	defer dump.Close()

	findCities := func(chunk bzip2.Chunk) (cities []string, err error) {
		for line := range bytes.Lines(chunk.Data) {
			if !bytes.Contains(line, []byte(`"Q515"`)) { // far faster than parsing, and it skips "[" and "]" too
				continue
			}
			var entity struct {
				ID     string
				Labels map[string]struct{ Value string }
				Claims struct {
					InstanceOf []struct {
						Mainsnak struct {
							Datavalue struct{ Value struct{ ID string } }
						}
					} `json:"P31"`
				}
			}
			if err := json.Unmarshal(bytes.TrimRight(line, ",\n"), &entity); err != nil {
				return nil, err
			}
			for _, claim := range entity.Claims.InstanceOf {
				if claim.Mainsnak.Datavalue.Value.ID == "Q515" {
					cities = append(cities, entity.ID+" "+entity.Labels["en"].Value)
					break
				}
			}
		}
		return cities, nil
	}
	for result, err := range bzip2.MapRecords(bzip2.NewReader(dump), "\n", 8, findCities) {
		if err != nil {
			log.Panic(err)
		}
		for _, city := range result.Value {
			fmt.Println(city)
		}
	}
	// Output:
	// Q700 Place 700
	// Q1400 Place 1400
	// Q2100 Place 2100
}

// This counts the pages of a Wikipedia dump. The job saves its count together with its place, so that another process
// can go on from there.
func ExampleMapRecords_wikipedia() {
	dump, err := os.Open("testdata/examples/multistream.xml.bz2")
	if err != nil {
		log.Panic(err)
	}
	defer dump.Close()

	type progress struct {
		Pages int
		Next  bzip2.Checkpoint
	}
	countPages := func(chunk bzip2.Chunk) (int, error) { return bytes.Count(chunk.Data, []byte("</page>")), nil }

	// run goes on from what was saved, and is interrupted once it has counted so many pages.
	run := func(saved []byte, interruptAt int) []byte {
		var p progress
		if err := json.Unmarshal(saved, &p); err != nil {
			log.Panic(err)
		}
		if _, err := dump.Seek(p.Next.InputOffset(), io.SeekStart); err != nil {
			log.Panic(err)
		}
		r := bzip2.Resume(dump, p.Next)
		defer r.Close()
		for result, err := range bzip2.MapRecords(r, "</page>", 0, countPages) {
			if err != nil {
				log.Panic(err)
			}
			p = progress{Pages: p.Pages + result.Value, Next: *result.Next}
			if saved, err = json.Marshal(p); err != nil { // a real job writes a file, every few seconds
				log.Panic(err)
			}
			if p.Pages >= interruptAt {
				return saved
			}
		}
		fmt.Println(p.Pages, "pages")
		return nil
	}
	run(run([]byte("{}"), 3), 1000)
	// Output: 6 pages
}
