import { describe } from 'vitest';
import { expectVerdict } from './verdicts.fixture.js';

describe('a file of queries reaches a client through whatever starts it', () => {
  expectVerdict(
    'ask',
    'auto',
    `
    sudo -u postgres psql < a.sql
    timeout 60 mysql db < dump
    env A=1 docker exec -i db psql < a.sql
    bash -c 'psql db' < a.sql
    (cd db && psql) < a.sql
    PGPASSWORD=§(cat p) psql < a.sql
    psql 3< a.sql <&3
    psql -qf schema
    gunzip -c a.gz | psql 'host=a dbname=b'
  `,
  );
  expectVerdict('allow', 'auto', "wc -l < a.txt; psql -c 'vacuum'");
});

describe('a script for another shell is read past its variables, pipes and quotes', () => {
  expectVerdict(
    'ask',
    'auto',
    String.raw`
    ssh h "cd §DIR && npm publish"
    ssh h 'cd '"§DIR"' && git reset --hard'
    c="cd §DIR && npm publish"; ssh h "§c"
    ssh h <<E⏎cd §DIR⏎npm publish⏎E
    gcloud compute ssh vm --command="cd §DIR && docker compose down -v"
    docker compose exec api sh -c "cd §DIR && rails db:drop"
    ssh h '(cd /app; terraform destroy)'
    ssh h "echo 'drop table a' | psql"
    ssh h 'gunzip -c a.gz | psql db'
    ssh h 'sh -c "psql -c \"drop table a\""'
    su -c "rm -rf §DIR"
    ssh h 'cat /srv/app/.env'
    docker compose exec api sh -c 'env | grep KEY'
  `,
  );
  expectVerdict(
    'allow',
    'auto',
    `
    ssh h "cd §DIR && ls"
    ssh h "echo 'npm publish'"
    ssh h 'tail /var/log/a.log | grep error'
    docker compose exec api sh -c 'set -e; ls -l .env'
    docker compose exec db sh -c 'psql §DATABASE_URL -c "select 1"'
    ./notify.sh "built §NAME (npm publish)"
  `,
  );
});

describe('the program that a runner starts', () => {
  expectVerdict(
    'ask',
    'auto',
    `
    uv run --group test alembic downgrade base
    uv run --with pytest alembic downgrade base
    conda run -n test alembic downgrade base
    pnpm --filter test prisma migrate reset
    yarn workspace build prisma migrate reset
    docker compose exec app ./gradlew publish
    docker compose run app mvn deploy
    uv run env
    doppler run -- printenv
    docker compose exec api env
  `,
  );
  expectVerdict(
    'allow',
    'auto',
    `
    pnpm --filter web add vercel
    uv run --group test pytest terraform destroy
    docker compose exec app ./gradlew test
    python3 -m venv env
    conda run -n env python a.py
    aws ssm get-parameter --name env
  `,
  );
});
