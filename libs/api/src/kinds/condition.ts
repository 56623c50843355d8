import { Choice, Int, REQUIRED, Text, Time } from '../schema/fields.js';
import { PROSE, upTo } from '../schema/formats.js';

export class Condition {
  @Text('What the condition is about.', upTo(316), REQUIRED) type!: string;
  @Choice('Whether it holds.', ['True', 'False', 'Unknown'], REQUIRED) status!: 'True' | 'False' | 'Unknown';
  @Text('A stable code for the cause.', upTo(1024)) reason?: string;
  @Text('The cause, for people.', PROSE) message?: string;
  @Int('The generation of the object that the condition describes.') observedGeneration?: number;
  @Time('When the status last changed.') lastTransitionTime?: string;
}
