-- Run by psql at PostgreSQL's first start. The agent and Temporal cannot open each other's data.
\getenv agent_password AGENT_DATABASE_PASSWORD
\getenv temporal_password TEMPORAL_DATABASE_PASSWORD

create role sparc login password :'agent_password';
create role temporal login password :'temporal_password';

create database sparc owner sparc;
create database temporal owner temporal;
create database temporal_visibility owner temporal;

revoke all on database sparc, temporal, temporal_visibility from public;
