package query

import (
	"context"
	"database/sql/driver"
	"errors"

	"depgraph/internal/blame"
	"depgraph/internal/crate"
	"depgraph/internal/store"
	"depgraph/internal/trino"
	"depgraph/query/answer"
)

// These count as blame.Count does.
const (
	countedRuns = `WITH counted AS (
  SELECT id, tested, CASE WHEN outcome = 'pass' THEN has_log ELSE 0 END AS passed,
         CASE WHEN outcome NOT IN ('pass', 'unknown') AND cause <> 'infrastructure' THEN has_log ELSE 0 END AS failed
  FROM runs)`
	countTotals   = countedRuns + ` SELECT count(*), sum(tested), sum(failed), sum(passed) FROM counted`
	countPackages = countedRuns + `, uses AS (
  SELECT run_id, name, version,
         max(CASE WHEN phase = 'downloaded' THEN 1 ELSE 0 END) AS downloaded,
         max(CASE WHEN phase IN ('compiled', 'cached') THEN 1 ELSE 0 END) AS seen,
         max(CASE WHEN phase IN ('locked', 'inferred') THEN 1 ELSE 0 END) AS needed,
         max(CASE WHEN phase = 'implicated' THEN 1 ELSE 0 END) AS implicated
  FROM (SELECT run_id, name, version, phase FROM run_packages
        UNION ALL SELECT run_id, name, version, 'implicated' FROM implicated) u
  GROUP BY run_id, name, version)
SELECT name, version, sum(downloaded), sum(seen), sum(needed * (1 - seen)),
       sum(seen * tested), sum(seen * failed), sum(seen * passed), sum(implicated)
FROM uses JOIN counted ON id = run_id GROUP BY name, version`

	selectedExperiments = `SELECT name FROM experiments WHERE name IN (SELECT experiment FROM runs)
GROUP BY name HAVING min(selected) = 1 ORDER BY name`
)

func blameOnTrino(ctx context.Context, options BlameOptions) (_ *BlameResult, err error) {
	if len(options.Crates) == 0 {
		return nil, errors.New("on Trino, blame gives the version table of the crates that you name; " +
			"findings need the database")
	}
	if options.Subjects {
		return nil, errors.New("--subjects lists those that findings explain, and findings need the database; " +
			"leave out --trino")
	}
	cluster, err := trino.Open(ctx, options.Trino, store.Scope(options.Scope))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	counted := clusterCounts{experiments: map[string]store.Experiment{}}
	for statement, take := range map[string]eachRow{
		countTotals:         counted.takeTotals,
		countPackages:       counted.takePackage,
		selectedExperiments: counted.takeSelected,
	} {
		if err := stream(ctx, cluster, statement, nil, take); err != nil {
			return nil, err
		}
	}
	asked, err := counted.ask(options.Crates)
	if err != nil {
		return nil, err
	}
	result := counted.answer(asked)
	result.Caveats = append(selectionCaveats(counted.selected, counted.experiments), answer.Caveat{Kind: answer.CountsOnly})
	return result, nil
}

// clusterCounts is as much of an analysis as Trino can give.
type clusterCounts struct {
	analysis
	selected    []string
	experiments map[string]store.Experiment
}

func (c *clusterCounts) takeTotals(row []driver.Value) error {
	c.Totals = blame.Counts{
		Compiled: asCount(row[0]), Tested: asCount(row[1]), Failed: asCount(row[2]), Passed: asCount(row[3]),
	}
	return nil
}

func (c *clusterCounts) takePackage(row []driver.Value) error {
	c.Packages = append(c.Packages, crate.Package{Name: asText(row[0]), Version: asText(row[1])})
	c.Versions = append(c.Versions, blame.Counts{
		Downloaded: asCount(row[2]), Compiled: asCount(row[3]), Unprinted: asCount(row[4]),
		Tested: asCount(row[5]), Failed: asCount(row[6]), Passed: asCount(row[7]), Implicated: asCount(row[8]),
	})
	return nil
}

func (c *clusterCounts) takeSelected(row []driver.Value) error {
	name := asText(row[0])
	c.selected = append(c.selected, name)
	c.experiments[name] = store.Experiment{Selected: true}
	return nil
}
