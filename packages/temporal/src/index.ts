// belay loads this when it is given --temporal.
import { type FleetPackage, PROTOCOL } from '../../../src/run/fleet/protocol.ts';
import { configFor, probe } from './connection.ts';
import { openFleet } from './fleet.ts';

export const protocol: FleetPackage['protocol'] = PROTOCOL;

export const connect: FleetPackage['connect'] = async (address) => {
  const config = configFor(address);
  await probe(config);
  return openFleet(config);
};
