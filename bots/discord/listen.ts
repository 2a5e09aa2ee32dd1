import {
  ApplicationCommandOptionType,
  type Client,
  Events,
  type Interaction,
  type Message,
  MessageFlags,
  type TextBasedChannel,
} from 'discord.js';
import { SUBCOMMANDS } from '../shared/commands.ts';
import type { Drawing, Listeners, Place } from '../shared/platform.ts';
import { toMessage, toModal } from './draw-card.ts';

const DOWNLOAD_MS = 30_000;

export const SLASH_COMMAND = {
  name: 'muxcrew',
  description: 'Jobs, the inbox, spend and routines',
  options: Object.entries(SUBCOMMANDS).map(([name, { description, argument }]) => ({
    type: ApplicationCommandOptionType.Subcommand,
    name,
    description,
    options: argument
      ? [
          {
            type: ApplicationCommandOptionType.String,
            name: argument.name,
            description: `The ${argument.name}`,
            required: argument.isRequired,
          },
        ]
      : [],
  })),
};

/** Turns what Discord sends into what every bot understands. */
export function listen(client: Client, listeners: Listeners): void {
  client.on(Events.MessageCreate, (message) => onMessage(message, listeners));
  client.on(Events.InteractionCreate, (interaction) => onInteraction(interaction, listeners));
}

async function onMessage(
  { id, author, channel, content, attachments, system, client, guild, mentions }: Message,
  listeners: Listeners,
): Promise<void> {
  if (author.bot || system) return;
  // Inviting a bot makes a role of the same name, and Discord offers both after an @.
  const role = guild?.roles.botRoleFor(client.user)?.id;
  const text = content.replace(new RegExp(`<@(!?${client.user.id}|&${role})>`, 'g'), '');
  await listeners.message({
    id,
    user: { id: author.id, name: author.username },
    place: placeOf(channel),
    text: text.trim(),
    // A reply has no mention in its text.
    mentionsBot: text !== content || mentions.repliedUser?.id === client.user.id,
    isDirect: channel.isDMBased(),
    files: attachments.map(({ name, size, url }) => ({
      name,
      size,
      download: () => fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MS) }),
    })),
    // Only an interaction can have a private reply in a channel.
    replyPrivately: (drawing) => author.send({ ...contentOf(drawing), flags: MessageFlags.SuppressEmbeds }),
  });
}

async function onInteraction(interaction: Interaction, listeners: Listeners): Promise<void> {
  const user = { id: interaction.user.id, name: interaction.user.username };
  if (interaction.isChatInputCommand()) {
    await interaction.deferReply({ flags: MessageFlags.Ephemeral });
    const [{ name = '', options = [] } = {}] = interaction.options.data;
    const channel = interaction.channel ? placeOf(interaction.channel).channel : interaction.channelId;
    const text = [name, ...options.map(({ value }) => value)].join(' ');
    return listeners.command({
      id: interaction.id,
      user,
      channel,
      text,
      replyPrivately: (drawing) => interaction.editReply(contentOf(drawing)),
    });
  }
  if (!interaction.isMessageComponent() && !interaction.isModalSubmit()) return;
  await listeners.click({
    user,
    action: interaction.customId,
    values: interaction.isStringSelectMenu() ? interaction.values : [],
    text: interaction.isModalSubmit() ? interaction.fields.getTextInputValue('text') : undefined,
    acknowledge: () => interaction.deferUpdate(),
    open: async (form) => interaction.isMessageComponent() && interaction.showModal(toModal(form)),
    replyPrivately: (drawing) =>
      interaction.followUp({ ...contentOf(drawing), flags: MessageFlags.Ephemeral | MessageFlags.SuppressEmbeds }),
  });
}

function contentOf(drawing: Drawing) {
  const { content, components } = toMessage(drawing);
  return { content, components };
}

function placeOf(channel: TextBasedChannel): Place {
  return channel.isThread() && channel.parentId
    ? { channel: channel.parentId, thread: channel.id }
    : { channel: channel.id };
}
