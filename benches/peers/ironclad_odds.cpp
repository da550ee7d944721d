// Prints tests/fixtures/ironclad/odds.csv, from daniel-ziegler/sts_lightspeed.
// A row is how often a scene gives a thing, which is named as in experiments/ironclad/.
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "game/Game.h"
#include "game/GameContext.h"
#include "game/Map.h"

using namespace sts;
using Counts = std::map<std::string, double>;

constexpr int GAMES = 100000;

static std::string nameOf(CardRarity rarity) {
    return rarity == CardRarity::COMMON ? "common" : rarity == CardRarity::UNCOMMON ? "uncommon" : "rare";
}

static std::string nameOf(RelicTier tier) {
    return tier == RelicTier::COMMON ? "common" : tier == RelicTier::UNCOMMON ? "uncommon" : "rare";
}

static std::string nameOf(Potion potion) {
    const auto rarity = potionRarities[static_cast<int>(potion)];
    return rarity == PotionRarity::COMMON ? "common" : rarity == PotionRarity::UNCOMMON ? "uncommon" : "rare";
}

// Up the first act's map, by any way that is open.
static void walk(GameContext &game, Random &luck, Counts &counts) {
    static const std::map<Room, std::string> names = {
        {Room::MONSTER, "monster"}, {Room::EVENT, "unknown"}, {Room::REST, "rest"}, {Room::ELITE, "elite"}, {Room::SHOP, "shop"}};
    std::vector<int> open;
    for (int x = 0; x < 7; ++x)
        if (game.map->getNode(x, 0).edgeCount) open.push_back(x);
    for (int y = 0; y < 14; ++y) {
        const auto &node = game.map->getNode(open[luck.random(int(open.size()) - 1)], y);
        if (y != 0 && y != 8) counts["rooms." + names.at(node.room)] += 1;
        open.assign(node.edges.begin(), node.edges.begin() + node.edgeCount);
    }
}

// Six unknown rooms in a row.
static void unknown(GameContext &game, Random &, Counts &counts) {
    static const std::map<Room, std::string> names = {
        {Room::MONSTER, "ambush"}, {Room::EVENT, "event"}, {Room::TREASURE, "hidden_chest"}, {Room::SHOP, "hidden_shop"}};
    for (int room = 0; room < 6; ++room) counts["unknown_rooms." + names.at(game.getEventRoomOutcomeHelper(false))] += 1;
}

// In the third act, three times over: two hallway fights and an elite.
static void rewards(GameContext &game, Random &, Counts &counts) {
    game.act = 3;
    for (int fight = 0; fight < 9; ++fight) {
        const auto reward = fight % 3 == 2 ? game.createEliteCombatReward() : game.createCombatReward();
        for (auto card : reward.cardRewards[0]) {
            counts["card_rewards." + nameOf(card.getRarity())] += 1;
            if (card.isUpgraded()) counts[nameOf(card.getRarity()) + "s.upgraded"] += 1;
        }
        if (reward.potionCount) counts["potions." + nameOf(reward.potions[0])] += 1;
        if (reward.relicCount) counts["relics." + nameOf(getRelicTier(reward.relics[0]))] += 1;
        counts["gold"] += reward.gold[0];
    }
}

static void chest(GameContext &game, Random &, Counts &counts) {
    static const char *sizes[] = {"small", "medium", "large"};
    game.setupTreasureRoom();
    counts[std::string("chests.") + sizes[static_cast<int>(game.info.chestSize)] + "_chest"] += 1;
    counts[nameOf(game.info.tier) + "_relics."] += 1;
    game.openTreasureRoomChest();
    if (game.info.rewardsContainer.goldRewardCount) counts["gold"] += game.info.rewardsContainer.gold[0];
}

static void shop(GameContext &game, Random &, Counts &counts) {
    static const char *shelves[] = {"attacks", "attacks", "skills", "skills", "powers"};
    Shop shop;
    shop.setup(game);
    for (int slot = 0; slot < 5; ++slot) counts[std::string("shop_") + shelves[slot] + "." + nameOf(shop.cards[slot].getRarity())] += 1;
    for (int slot = 0; slot < 2; ++slot) counts["shop_relics." + nameOf(getRelicTier(shop.relics[slot]))] += 1;
    for (auto potion : shop.potions) counts["potions." + nameOf(potion)] += 1;
}

// What all of a shop's goods cost.
static void prices(GameContext &game, Random &, Counts &counts) {
    Shop shop;
    shop.setup(game);
    for (int price : shop.prices) counts["gold"] += price;
}

int main() {
    using Scene = std::function<void(GameContext &, Random &, Counts &)>;
    const std::map<std::string, Scene> scenes = {{"walk", walk}, {"unknown", unknown}, {"rewards", rewards}, {"chest", chest}, {"shop", shop}, {"prices", prices}};
    std::puts("scene,ascension,thing,games,mean,mean_se");
    for (auto &[name, scene] : scenes) {
        for (int ascension : {0, 20}) {
            Random luck(7);
            Counts sums, squares;
            for (int n = 0; n < GAMES; ++n) {
                GameContext game(CharacterClass::IRONCLAD, luck.nextLong(), ascension);
                Counts counts;
                scene(game, luck, counts);
                for (auto &[thing, count] : counts) sums[thing] += count, squares[thing] += count * count;
            }
            for (auto &[thing, sum] : sums) {
                const double mean = sum / GAMES, error = std::sqrt((squares[thing] / GAMES - mean * mean) / GAMES);
                std::printf("%s,%d,%s,%d,%.5f,%.5f\n", name.c_str(), ascension, thing.c_str(), GAMES, mean, error);
            }
        }
    }
}
