import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { checkConstraints } from '../constraints.ts'
import { own } from '../json.ts'
import type { Budget } from '../limits.ts'
import type { Blueprint, Parameter } from '../model.ts'
import { Problems } from '../problems.ts'
import { isMapping } from '../scalars.ts'
import { suggest } from '../suggest.ts'
import { Values } from '../values.ts'
import { convert } from './convert.ts'

type DataTypes = Blueprint['dataTypes']

/** The value of every input: given, default, or null for an optional one with neither. */
export function resolveInputs({ inputs, dataTypes }: Blueprint, given: JsonObject, budget: Budget): JsonObject {
  const problems = new Problems()
  for (const name of Object.keys(given).filter((one) => !Object.hasOwn(inputs, one))) {
    const hint = suggest(name, Object.keys(inputs))
    problems.report('unknown-input', `the blueprint has no input '${name}'`, undefined, hint)
  }
  const typeProblems: Pick<Problems, 'report'> = {
    report: (code, message, _site, hint) =>
      problems.report(code === 'constraint' ? code : 'input-type', message, undefined, hint),
  }
  const values = new Values(dataTypes, typeProblems, budget)
  const result: JsonObject = {}
  for (const [name, parameter] of Object.entries(inputs)) {
    const owner = `input '${name}'`
    const written = own(given, name)
    budget.check(written ?? null, owner)
    const value =
      written === undefined ? fallback(parameter, dataTypes, budget) : convert(written, parameter, dataTypes)
    if (!parameter.required && (value ?? null) === null) result[name] = null
    else if (value === undefined) {
      const hint = `give it with -i ${name}=VALUE`
      problems.report('missing-input', `the required ${owner} has no value`, undefined, hint)
    } else {
      result[name] = values.complete(value, parameter.type, { owner, path: '' })
      checkConstraints(value, parameter, { owner }, { problems: typeProblems, budget })
    }
  }
  problems.throwIfAny()
  return result
}

/** The default, or else the defaults of the data type if they make a whole value. */
function fallback({ default: declared, type }: Parameter, dataTypes: DataTypes, budget: Budget): Json | undefined {
  if (declared !== undefined && declared !== null) return declared
  let whole = true
  const trial = new Values(dataTypes, { report: () => (whole = false) }, budget)
  const value = trial.complete({}, type, { owner: '', path: '' })
  return whole && isMapping(value) && Object.keys(value).length > 0 ? value : undefined
}
