import type { Container, Image, KeptImages } from '../sandbox.ts';
import { commit } from './commit.ts';
import type { Engine } from './engine.ts';
import { imageOf, tagFor } from './image-names.ts';
import type { DockerImages } from './images.ts';

const MOST_KEPT = 24;

const nameOf = (key: string): string => tagFor('kept', key);

export class DockerKeptImages implements KeptImages {
  constructor(
    private readonly engine: Engine,
    private readonly images: DockerImages,
  ) {}

  async find(key: string): Promise<Image | undefined> {
    const found = await this.images.inspect(nameOf(key));
    return found && imageOf(found.Id, found.Config);
  }

  async keep(key: string, container: Container): Promise<void> {
    // Another grading of the same files may have finished first, and a second image would lose its name.
    if (await this.find(key)) return;
    const name = nameOf(key);
    await commit(this.engine, container.id, name);
    const filters = { reference: [name.slice(0, name.indexOf(':'))] };
    const all = await this.engine.call('list images', (client) => client.listImages({ filters }));
    const oldest = all.toSorted((a, b) => b.Created - a.Created).slice(MOST_KEPT);
    // The engine refuses to remove one that a container is using.
    await Promise.allSettled(
      oldest.map(({ Id }) => this.engine.call('remove an image', (client) => client.getImage(Id).remove())),
    );
  }
}
