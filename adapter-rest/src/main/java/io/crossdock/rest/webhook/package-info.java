/** Webhooks, which push the messages of a queue to an HTTP endpoint. */
@NullMarked
package io.crossdock.rest.webhook;

import org.jspecify.annotations.NullMarked;
