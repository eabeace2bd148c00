package io.crossdock.api.admin;

/**
 * A topic that has a retained message, or a branch with such topics below it.
 *
 * @param name the whole topic, or the branch up to and with its last slash
 * @param storedBytes what a topic's message takes on disk; zero for a branch
 */
public record TopicEntry(String name, boolean branch, int storedBytes) {}
