import { test } from 'vitest';
import { isRoot } from '../../scripts/rig/system.ts';
import { engineHost } from '../support/engine.ts';
import { fullDisk } from './disk.ts';
import { removeContainers, restartEngine } from './engine.ts';
import { killAttempts, killImports, killInLeftContainer, killRuns } from './kills.ts';
import { residentCommands, staleResidents } from './resident.ts';
import { Rig, type Scenario } from './rig.ts';
import { sharedStore } from './sharing.ts';

const play = (scenario: Scenario, rounds: number) => () => Rig.play(scenario, { host: engineHost(), seed: 1, rounds });

test('a killed attempt keeps each step that was shown, and resumes', play(killAttempts, 2));
test("a killed command's changes do not pass for the next one's", play(killInLeftContainer, 1));
test('a killed import leaves whole attempts, and the next one adds the rest', play(killImports, 1));
test('a killed run resumes, and repeats nothing', play(killRuns, 1));
test('a container removed from outside is an error, and the attempt goes on', play(removeContainers, 1));
test('a resident runs commands as the command line does', play(residentCommands, 1));
test('a resident stands back when anything has changed under it', play(staleResidents, 1));
test('several commands share a store', play(sharedStore, 1));
test.runIf(isRoot)('a full disk is named and loses nothing (needs root)', play(fullDisk, 1));
test.runIf(isRoot)('an engine restart is an error, and the attempt goes on (needs root)', play(restartEngine, 1));
