"""The job of `analyzer compare`: one page through both engines, stage by stage."""
