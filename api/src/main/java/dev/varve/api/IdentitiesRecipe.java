package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import java.util.List;

/**
 * Links devices to people. It has a row for each device that has had a user, with the columns {@code device}, {@code person},
 * {@code linked} and {@code users}. Other recipes name it with {@link Recipe#identities}. Two users never merge.
 */
public final class IdentitiesRecipe extends Recipe<IdentitiesRecipe> {
    IdentitiesRecipe(Settings settings) {
        super("identities", settings, IdentitiesRecipe::new);
    }

    /** The SQL for a row's device: text or a whole number. Required. */
    public IdentitiesRecipe device(String sql) {
        return with(Keys.DEVICE, sql);
    }

    /** The SQL for a row's user, which is NULL where nobody is logged in: text or a whole number. Required. */
    public IdentitiesRecipe user(String sql) {
        return with(Keys.USER_ID, sql);
    }

    /** Says whether a device that has had several users belongs to the earliest, which is the default, or to the latest. */
    public IdentitiesRecipe shared(Keeping owner) {
        return with(Keys.SHARED, owner);
    }

    /**
     * The user ids that stand for nobody, in any letter case. They replace the default: empty text, null, undefined, none,
     * unknown, anonymous and guest. With no argument, every id is a user.
     */
    public IdentitiesRecipe ignore(String... ids) {
        return with(Keys.IGNORE, List.of(ids));
    }
}
