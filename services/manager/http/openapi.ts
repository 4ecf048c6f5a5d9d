import { z } from 'zod'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { failure } from '../../client/schemas/common.ts'
import type { Route } from './route.ts'

function schemaOf(schema: z.ZodType, io: 'input' | 'output'): JsonObject {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io, unrepresentable: 'any' })
  return described as JsonObject
}

function parametersOf(place: 'path' | 'query', schema: z.ZodType | undefined): JsonObject[] {
  const properties = schema ? Object(schemaOf(schema, 'input').properties) : {}
  return Object.keys(properties).map((name) => ({
    name,
    in: place,
    required: place === 'path',
    schema: properties[name],
  }))
}

const BYTES = { 'application/octet-stream': {} }
const TENANT = { name: 'Tenant', in: 'header', schema: { type: 'string', default: 'default_tenant' } }

function requestOf({ body, upload }: Route): JsonObject | undefined {
  if (body) return { 'application/json': { schema: schemaOf(body, 'input') } }
  if (!upload?.form) return upload && BYTES
  const properties = { params: schemaOf(upload.form, 'input'), blueprint_archive: { type: 'string', format: 'binary' } }
  return { ...BYTES, 'multipart/form-data': { schema: { type: 'object', properties } } }
}

function operationOf(route: Route): JsonObject {
  const { summary, access, stream } = route
  const request = requestOf(route)
  const type = stream === 'lines' ? 'application/x-ndjson' : (route.mediaType ?? 'application/json')
  const content = stream === 'bytes' ? BYTES : { [type]: { schema: schemaOf(route.reply, 'output') } }
  return {
    summary,
    'x-access': access,
    ...(access === 'anyone' && { security: [] }),
    parameters: [
      ...parametersOf('path', route.params),
      ...parametersOf('query', route.query),
      ...(access === 'anyone' ? [] : [TENANT]),
    ],
    ...(request && { requestBody: { content: request } }),
    responses: {
      [route.status ?? 200]: { description: summary, content },
      default: { $ref: '#/components/responses/failure' },
    },
  }
}

export function openApiDocument(routes: readonly Route[], version: string): JsonObject {
  const paths: Record<string, JsonObject> = {}
  for (const route of routes) {
    const path = route.url.replaceAll(/:(\w+)/g, '{$1}')
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Slipway', version },
    security: [{ password: [] }, { token: [] }],
    paths,
    components: {
      securitySchemes: {
        password: { type: 'http', scheme: 'basic' },
        token: { type: 'apiKey', in: 'header', name: 'Authentication-Token' },
      },
      responses: {
        failure: {
          description: 'What is wrong, and what to do',
          content: { 'application/json': { schema: schemaOf(failure, 'output') } },
        },
      },
    },
  }
}
