import type { Type } from '@nestjs/common';
import { IntersectionType, PickType } from '@nestjs/swagger';
import { PHASES } from '#api/codes';
import { EVICTION } from '#api/kind';
import type { LabelSelector } from '#api/kinds/label-selector';
import { parseSelector } from '#api/selector';
import { PAGE_SIZE } from '#services/listing';
import { kindsOf, type Resource } from '#services/resource-registry';
import {
  BooleanParam,
  EnumParam,
  LimitParam,
  NextParam,
  Parse,
  QueryParam,
  TextParam,
} from '../http/query.decorators.js';

/** Every parameter of the resources' routes. Each route takes some of them, by `queryDto`. */
export class ResourceQueryDto {
  /** Its values depend on the resource, so `listQueryDto` declares them. */
  kind?: string;

  @TextParam('Chooses the namespaced kind, and the namespace.')
  namespace?: string;

  @QueryParam({ description: 'As for kubectl -l.' })
  @Parse(parseSelector)
  labelSelector?: LabelSelector;

  @TextParam('Only those of this placement, as name or namespace/name.')
  placement?: string;

  @TextParam('Only those on this cluster.')
  cluster?: string;

  @EnumParam('Only those in this phase.', PHASES)
  phase?: string;

  @BooleanParam('false leaves the top-level `assessment` out, and is faster.')
  assess?: boolean;

  @LimitParam(PAGE_SIZE, 5000)
  limit?: number;

  @NextParam()
  next?: string;

  @BooleanParam('Answer with the finished eviction: 201, whatever was decided. 202 means that it is still undecided.')
  wait?: boolean;

  @TextParam('Only if it has this UID.')
  uid?: string;

  @TextParam('Only at this version.')
  resourceVersion?: string;
}

/** The named parameters, without those that mean nothing for this resource. */
export function queryDto(resource: Resource, ...names: (keyof ResourceQueryDto)[]): Type<ResourceQueryDto> {
  const applies: Partial<Record<keyof ResourceQueryDto, boolean>> = {
    namespace: kindsOf(resource).some((kind) => kind.namespaced),
    assess: resource.assessed === true,
    wait: resource.kinds[0] === EVICTION,
  };
  return PickType(
    ResourceQueryDto,
    names.filter((name) => applies[name] ?? true),
  );
}

export function listQueryDto(resource: Resource): Type<ResourceQueryDto> {
  class KindQueryDto {
    @EnumParam('Only this kind.', kindsOf(resource).map(({ kind }) => kind))
    kind?: string;
  }
  const { filters = [] } = resource;
  return IntersectionType(
    KindQueryDto,
    queryDto(resource, 'namespace', 'labelSelector', ...filters, 'assess', 'limit', 'next'),
  );
}
