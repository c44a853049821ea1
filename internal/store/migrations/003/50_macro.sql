-- The macro in which a compile error originates, by which blame groups errors that are worded differently.
ALTER TABLE run ADD COLUMN macro TEXT;
