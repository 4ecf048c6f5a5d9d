import type { Owned, Visibility } from '../../store/index.ts'

type Ownership = {
  tenant_name: string
  created_by: string
  visibility: Visibility
  resource_availability: Visibility
  private_resource: boolean
}

export function ownership({ tenant, createdBy, visibility }: Omit<Owned, 'createdAt'>): Ownership {
  return {
    tenant_name: tenant,
    created_by: createdBy,
    visibility,
    resource_availability: visibility,
    private_resource: visibility === 'private',
  }
}
