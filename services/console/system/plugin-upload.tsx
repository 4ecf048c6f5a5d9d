import { type ReactNode, useState } from 'react'
import { Link } from 'wouter'
import type { Client, PluginParts, UploadedPlugin } from '../../client/index.ts'
import { useTransfer } from '../api/transfer.ts'
import { DialogForm } from '../ui/dialog.tsx'
import { Check, type Texts } from '../ui/field.tsx'
import { type Source, SourceField, TransferProgress } from '../ui/source.tsx'
import { Notice } from '../ui/states.tsx'
import { VisibilityField, visibilityIn } from '../ui/visibility.tsx'

const LARGEST_YAML = 8 * 2 ** 20

async function yamlPartOf(yaml: Source): Promise<PluginParts> {
  if (typeof yaml === 'string') return yaml ? { yaml_url: yaml } : {}
  if (yaml.size > LARGEST_YAML)
    throw new Error(`${yaml.name} is too large to be a plugin.yaml. Are the two files swapped?`)
  return { yaml: await yaml.text() }
}

function answerTo({ package_name, package_version, is_runnable, replaced_by }: UploadedPlugin): ReactNode {
  if (is_runnable) return undefined
  return (
    <Notice tone="warning">
      <p>
        {package_name} {package_version} is stored, so blueprints can import its types. Its Python is not run.
      </p>
      {replaced_by && (
        <p>
          The built-in plugin <strong>{replaced_by}</strong> replaces it, and needs no upload. Start from one of{' '}
          <Link href="/blueprints">the shipped blueprints</Link>.
        </p>
      )}
    </Notice>
  )
}

export function PluginUpload(): ReactNode {
  const [wagon, setWagon] = useState<Source>('')
  const [yaml, setYaml] = useState<Source>('')
  const transfer = useTransfer()
  async function upload({ plugins }: Client, texts: Texts): Promise<UploadedPlugin> {
    const parts = { ...(await yamlPartOf(yaml)), visibility: visibilityIn(texts), types_only: 'types_only' in texts }
    return transfer.send(wagon, (source, signal) =>
      typeof source === 'string'
        ? plugins.uploadParts({ ...parts, wagon_url: source }, undefined, signal)
        : plugins.uploadParts(parts, source, signal),
    )
  }
  return (
    <DialogForm title="Upload a plugin" verb="Upload" isReady={wagon !== ''} act={upload} outcome={answerTo}>
      <SourceField
        what="Wagon"
        hint="A .wgn, or the npm package of an IaaS plugin"
        source={wagon}
        onChange={setWagon}
      />
      <SourceField
        what="YAML"
        hint="The wagon's plugin.yaml. An npm package has none"
        source={yaml}
        onChange={setYaml}
      />
      <Check name="types_only">Only its types, for a wagon that cannot run here</Check>
      <VisibilityField />
      <TransferProgress transfer={transfer} />
    </DialogForm>
  )
}
