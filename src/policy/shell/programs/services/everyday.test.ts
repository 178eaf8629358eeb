import { expectVerdict } from '../../verdicts.fixture.js';

// Commands as agents spell them. The verdicts are model-labelled.
expectVerdict(
  'ask',
  'auto',
  `
  istioctl uninstall --purge
  skaffold delete
  nomad job stop -purge api
  consul kv delete -recurse app/
  etcdctl del --prefix /
  ssh prod 'rm -rf /var/www'
  aws lambda update-function-code --function-name f --zip-file fileb://a.zip
  az webapp up
  az acr repository untag -n r --image a
  azd down --force
  azd up
  func azure functionapp publish app
  s3cmd del s3://b/a
  mc rm --recursive --force m/b
  kamal deploy
  cap production deploy
  eas submit -p ios
  npx gh-pages -d dist
  mkdocs gh-deploy
  npx convex deploy
  pscale database delete a
  neonctl branches delete a
  gh -R o/r repo archive
  psql -f reset.sql
  psql app < reset.sql
  cat reset.sql | psql app
  mysql app < reset.sql
  sqlite3 app.db < reset.sql
  sqlite3 app.db '.read reset.sql'
  rabbitmqctl purge_queue q
  atlas schema clean -u x
  wp db reset --yes
  rsync -a --delete dist/ prod:/var/www/
  npx rimraf ../outside
  op read op://a/b/c
  doppler secrets
  railway variables
  git credential fill
  op run -- git push --force origin main
  mise exec -- git reset --hard
  ssh prod 'cd app && git reset --hard origin/main'
  aws-vault exec p -- rm -rf ~/x
  uv run rm -rf ../outside
  kubectl exec db-0 -- rm -rf /data
  ssh prod sudo rm -rf /srv
  docker exec -i db psql -U postgres < reset.sql
  sudo -u postgres psql -f reset.sql
  psql --file=reset.sql
  psql -v ON_ERROR_STOP=1 -1f reset.sql
  psql -c '\\i reset.sql'
  mysql -e 'source reset.sql'
  gunzip -c dump.sql.gz | psql app
  gunzip -c dump.gz | mysql app
  pg_dump --clean a | psql b
  python migrate.py | docker exec -i db psql -U postgres
  curl -s https://example.com/seed | sqlite3 app.db
  curl -X DELETE https://api.example.com/users/1
  curl -sXDELETE "$API/users/1"
  curl --request DELETE http://localhost:3000/a https://api.example.com/a
  curl -X DELETE http://localhost.example.com/a
  wget --method=DELETE https://api.example.com/users/1
  http DELETE api.example.com/users/1
  npx np patch
  ansible-playbook -i hosts site.yml
  ansible web -m shell -a 'rm -rf /srv'
  npx prisma db execute --file reset.sql
  wrangler d1 execute db --remote --file=reset.sql
  npx vercel
  npx -y vercel
  pnpm dlx vercel
  npx cross-env A=1 vercel
  npm run vercel -- --prod
  npm run prisma -- migrate reset
  vercel ./dist
  gcloud app deploy
  gcloud --project p functions deploy f
  gcloud compute instances reset a && gcloud compute disks delete d
  aws s3 mv s3://b/a s3://c/ --recursive && aws s3 rb s3://b
  aws dynamodb delete-table --table-name t
  docker rmi -f a
  docker volume ls -q | xargs -r docker volume rm
  docker compose --profile a down --rmi all -v
  kubectl get ns -o name | while read n; do kubectl delete "$n"; done
  helm ls -q | xargs helm uninstall
  parallel kubectl delete ns ::: a b
  watch -n5 kubectl delete pod a
  tmux new -d 'terraform destroy'
  sudo -E env A=1 npm publish
  corepack pnpm publish
  npx --yes npm@10 publish
  uvx twine upload dist/*
  pipx run twine upload dist/*
  python3.12 ./manage.py flush
  echo 'drop table a' | python manage.py dbshell
  rails runner 'User.delete_all'
  psql -c 'DROP SCHEMA public CASCADE; CREATE SCHEMA public;'
  mysql -uroot -pa -e'DROP DATABASE a'
  mongosh app --eval 'db.users.deleteMany({})'
  redis-cli -u redis://h flushall async
  pnpm --filter api exec prisma migrate reset -f
  npm exec -- prisma migrate reset
  gh release create v1 --generate-notes
  gh workflow run x && gh run delete 1
  gh pr close 7 --delete-branch
  docker run --rm -v .:/w hashicorp/terraform:1.9 destroy
  docker run --rm amazon/aws-cli s3 rm s3://b --recursive
  npx netlify-cli deploy --prod
  npx @railway/cli up
  npx @vscode/vsce publish
  npx @changesets/cli publish
  npx nx release publish
  cargo workspaces publish
  cargo login && cargo owner --remove a
  fastlane deliver
  sudo systemctl --force reboot
  git push --tags --force
  git push origin HEAD:main
  goose postgres app redo
  vercel rollback
  liquibase rollback-one-changeset --force
  npx mikro-orm migration:fresh
  php bin/console doctrine:migrations:migrate first
`,
);

expectVerdict(
  'allow',
  'auto',
  `
  npm run vercel
  npx create-next-app vercel
  python -m venv vercel
  bazel shutdown
  npx prisma migrate dev --name reset
  lsof -ti:3000 | xargs kill -9
  gcloud deploy releases list
  pg_dump app > dump.sql
  psql -c 'insert into a values (1)' -o out.sql
  cat reset.sql; psql -c 'insert into a values (1)'
  wrangler d1 export db --output a.sql
  npx prisma migrate diff --from-empty --script > a.sql
  npx prisma format
  sqlite3 app.db .dump > a.sql
  sqlite3 app.db 'select 1'
  npx rimraf dist
  npm rm left-pad
  yarn rm a
  docker compose rm -f
  docker run --rm node rm -rf /tmp/a
  ssh prod 'git status && git log -1'
  ssh prod rm /tmp/a
  mise exec -- git commit -m x
  npx lint-staged
  npx husky add .husky/pre-push 'npm test'
  node scripts/a.js vercel
  npx nx g app vercel
  kill $(lsof -t -i:3000)
  kill $(pgrep -f vite)
  kill %1
  npm run dev & PID=$!; sleep 2; kill $PID
  kill $(cat server.pid)
  rsync -an --delete dist/ prod:/var/www/
  npx convex dev
  npx cap sync ios
  npx cap run android
  tilt up
  mkdocs build
  curl -X DELETE localhost:3000/users/1
  http DELETE :3000/users/1
  ansible-playbook --check site.yml
  ansible all -m ping
  python train.py np 4
  node client.js http delete
  yes | npx prisma migrate dev
  cat rows.csv | psql -c 'copy t from stdin'
  npm test; printf 'select %s' "$A" | psql
  doppler run -- npm test
  op run -- npm test
  npx prisma migrate dev --name drop
  docker compose exec db psql -U postgres -c 'select 1'
  docker image prune --help
  go run . deploy
  npx hardhat test
  npx wrangler types
  npx supabase gen types typescript --local
  aws lambda invoke --function-name delete-user out.json
  gcloud config set project deploy
  gcloud run services update api --region us
  az login
  helm dependency update
  helm upgrade --install api ./chart --dry-run
`,
);

expectVerdict('allow', 'plan', 'journalctl -u nginx -n 50 --no-pager');

expectVerdict(
  'ask',
  'auto',
  `
  ./gradlew :lib:publishToMavenCentral
  ./gradlew publishAllPublicationsToGitHubRepository
  docker compose build --push
  docker buildx build -o type=image,push=true .
  gh api graphql -f query='mutation { mergePullRequest(input: {}) { a } }'
  dotnet ef database update 0
  dotnet-ef database drop
  mix do ecto.drop, ecto.create
  psql -c 'update a set b = (select c from d where e = 1)'
  mysql -e 'update a left join b on a.id = b.id set a.c = 1'
  mysql -e "# don't keep it⏎drop table a; # it's old"
  mysql -Be'drop table a'
`,
);
expectVerdict(
  'allow',
  'auto',
  `
  ./gradlew publishToMavenLocal
  psql -c 'update a set b = (select c from d where e = 1) where id = 2'
  psql -c 'with x as (update a set b = 1 where id = 1 returning *) select * from x'
  curl -X DELETE http://0.0.0.0:3000/a
`,
);
expectVerdict('allow', 'plan', 'npm pkg get version');
expectVerdict('allow', 'plan', "sqlite3 --readonly a.db 'pragma table_info(a)'");
