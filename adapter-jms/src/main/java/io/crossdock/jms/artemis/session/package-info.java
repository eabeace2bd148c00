/** One connection of Artemis's client: its sessions, consumers and transactions. */
@NullMarked
package io.crossdock.jms.artemis.session;

import org.jspecify.annotations.NullMarked;
