-- The tool on which `cargo install` failed, and the repository that it came from.
ALTER TABLE run ADD COLUMN tool TEXT;
ALTER TABLE run ADD COLUMN tool_origin TEXT;

-- A job's cargo steps, by which history tells jobs of one name apart.
ALTER TABLE provenance ADD COLUMN command TEXT;

-- The crates of its workspace that a run built, by which history tells that plain logs are of one project.
ALTER TABLE provenance ADD COLUMN members TEXT;
