package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// bulkQuery is a query over all the runs, whose rows are fetched on one core and visited on others.
type bulkQuery struct {
	sql            string
	numbers, texts int // how many columns there are of each; the numbers come first
}

// bulkRow is a row of a bulkQuery, with NULL as 0 or empty. Its memory is reused for a later row.
type bulkRow struct {
	numbers []int64
	texts   [][]byte
}

const (
	batchSize       = 1024
	batchesUnderWay = 16
)

// rowBatch is some rows on their way from the goroutine that fetches to those that visit.
type rowBatch struct {
	rows    int
	numbers []int64
	sizes   []int32 // of the texts
	text    []byte  // all of them, end to end
}

// eachInBulk calls each visitor with every row, in order. One goroutine fetches, and each visitor has its own.
func (db *DB) eachInBulk(ctx context.Context, query bulkQuery, visitors ...func(bulkRow)) error {
	return db.inOnePass(ctx, func() error { return db.fetchAndVisit(ctx, query, visitors) })
}

func (db *DB) fetchAndVisit(ctx context.Context, query bulkQuery, visitors []func(bulkRow)) error {
	fetched := make(chan *rowBatch, batchesUnderWay)
	for range batchesUnderWay {
		fetched <- &rowBatch{} // visiting these is nothing, and brings them round to be filled
	}
	var visited <-chan *rowBatch = fetched
	for _, visit := range visitors {
		visited = passOn(visited, func(batch *rowBatch) { batch.each(query, visit) })
	}
	var filling rowBatch
	handOver := func() {
		batch := <-visited
		*batch, filling = filling, rowBatch{numbers: batch.numbers[:0], sizes: batch.sizes[:0], text: batch.text[:0]}
		fetched <- batch
	}
	into := slices.Concat(
		slices.Repeat([]any{numberCell{&filling}}, query.numbers),
		slices.Repeat([]any{textCell{&filling}}, query.texts))
	err := db.each(ctx, query.sql, nil, into, func() error {
		filling.rows++
		if filling.rows == batchSize {
			handOver()
		}
		return nil
	})
	handOver()
	close(fetched)
	for range visited {
		continue // it closes when the last visitor has finished
	}
	return err
}

// passOn works on each batch in a goroutine, and hands it to the channel that it returns.
func passOn(in <-chan *rowBatch, work func(*rowBatch)) <-chan *rowBatch {
	out := make(chan *rowBatch, batchesUnderWay)
	go func() {
		defer close(out)
		for batch := range in {
			work(batch)
			out <- batch
		}
	}()
	return out
}

// inOnePass makes SQLite's cache small while read goes through many pages in order, since it meets none of them again.
func (db *DB) inOnePass(ctx context.Context, read func() error) error {
	const pages = 64
	var usual int
	if err := db.conn.QueryRowContext(ctx, "PRAGMA cache_size").Scan(&usual); err != nil {
		return err
	}
	resize := func(size int) error {
		_, err := db.conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf("PRAGMA cache_size = %d", size))
		return err
	}
	if err := resize(pages); err != nil {
		return err
	}
	err := read()
	return cmp.Or(err, resize(usual))
}

func (b *rowBatch) each(query bulkQuery, visit func(bulkRow)) {
	row := bulkRow{texts: make([][]byte, query.texts)}
	text := b.text
	for i := range b.rows {
		row.numbers = b.numbers[i*query.numbers:][:query.numbers]
		for column, size := range b.sizes[i*query.texts:][:query.texts] {
			row.texts[column], text = text[:size], text[size:]
		}
		visit(row)
	}
}

// numberCell scans a column onto the end of a batch's numbers.
type numberCell struct{ batch *rowBatch }

func (c numberCell) Scan(value any) error {
	number, _ := value.(int64)
	c.batch.numbers = append(c.batch.numbers, number)
	return nil
}

// textCell scans a column onto the end of a batch's text.
type textCell struct{ batch *rowBatch }

func (c textCell) Scan(value any) error {
	text, _ := value.(string)
	c.batch.text = append(c.batch.text, text...)
	c.batch.sizes = append(c.batch.sizes, int32(len(text)))
	return nil
}
