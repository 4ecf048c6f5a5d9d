import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { blueprints, type DeploymentRecord, lockEntries } from '../../store/index.ts'
import { Deployment } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import { surveyPackage, surveyUploads } from './sources.ts'
import { type Findings, surveyLock } from './survey.ts'

/** Every version that the deployment resolved. */
export async function lockOf({ store: { sql } }: Engine, record: DeploymentRecord): Promise<JsonObject> {
  const { digest } = await blueprints.get(sql, record.blueprint)
  const imports = await blueprints.imports(sql, record.blueprint)
  return {
    package: digest,
    imports: Object.fromEntries(imports.map((stored) => [stored.import, stored.digest])),
    ...(await lockEntries.ofDeployment(sql, record.uid)),
  }
}

/** What has moved upstream since. It changes nothing. */
export async function outdated(engine: Engine, record: DeploymentRecord): Promise<Findings> {
  const { sql } = engine.store
  const deployment = await Deployment.load(sql, record)
  const ofPackage = await surveyPackage(engine, deployment, await blueprints.get(sql, record.blueprint))
  const ofNodes = await surveyLock(
    { engine, deployment, plan: deployment.toPlan(), isPreview: true },
    { asks: () => true },
  )
  return {
    moves: [...ofPackage.moves, ...(await surveyUploads(engine, deployment, true)), ...ofNodes.moves],
    warnings: [...ofPackage.warnings, ...ofNodes.warnings],
  }
}
