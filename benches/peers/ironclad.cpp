// Plays rows of tests/fixtures/ironclad/ on daniel-ziegler/sts_lightspeed with the policy `eager`.
// Usage: ironclad ROWS.csv FIGHTS_PER_ROW. It prints each row's first six cells, and then its figures.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>

#include "combat/BattleContext.h"
#include "game/GameContext.h"
#include "sim/search/Action.h"

using namespace sts;
using Kind = search::ActionType;

constexpr int TURN_LIMIT = 60;

static std::vector<std::string> split(const std::string &text, char separator) {
    std::vector<std::string> parts;
    std::istringstream in(text);
    for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
    return parts;
}

template <typename Id, typename Names> static Id lookUp(const Names &names, std::string id) {
    static const std::map<std::string, std::string> theirs = {
        {"strike", "strike_red"}, {"defend", "defend_red"}, {"two_louses", "two_louse"}, {"three_louses", "three_louse"}};
    if (theirs.count(id)) id = theirs.at(id);
    std::transform(id.begin(), id.end(), id.begin(), ::toupper);
    auto found = std::find(std::begin(names), std::end(names), id);
    if (found == std::end(names)) throw std::runtime_error("unknown id " + id);
    return static_cast<Id>(found - std::begin(names));
}

static GameContext gameOf(const std::vector<std::string> &cells) {
    GameContext game(CharacterClass::IRONCLAD, 1, std::stoi(cells[1]));
    game.relics.remove(RelicId::BURNING_BLOOD);
    while (game.deck.size()) game.deck.remove(game, 0);
    int curses = 0;
    for (auto &entry : split(cells[2], ' ')) {
        Card card(lookUp<CardId>(cardEnumStrings, entry.substr(0, entry.find_first_of("+:"))));
        for (auto marks = std::count(entry.begin(), entry.end(), '+'); marks > 0; --marks) card.upgrade();
        if (card.id == CardId::RITUAL_DAGGER) card.misc = 15;
        const int copies = std::stoi(entry.substr(entry.find(':') + 1));
        curses += card.getType() == CardType::CURSE ? copies : 0;
        for (int copy = 0; copy < copies; ++copy) game.deck.obtainRaw(card);
    }
    std::map<std::string, int> counters = {{"lizard_tail", 1}, {"neows_lament", 3}, {"omamori", 2}, {"du_vu_doll", curses}};
    for (auto &relic : split(cells[3], ' ')) game.relics.add({lookUp<RelicId>(relicEnumNames, relic), counters[relic]});
    if (game.hasRelic(RelicId::POTION_BELT)) game.potions[game.potionCapacity++] = Potion::EMPTY_POTION_SLOT, game.potions[game.potionCapacity++] = Potion::EMPTY_POTION_SLOT;
    for (auto &potion : split(cells[4], ' ')) game.potions[game.potionCount++] = lookUp<Potion>(potionEnumNames, potion);
    return game;
}

// Gives whether it was won, the HP left, the turns, and the cards played.
static std::array<double, 4> fight(GameContext &game, MonsterEncounter encounter, Random &luck) {
    BattleContext battle;
    battle.init(game, encounter);
    int played = 0;
    while (battle.outcome == Outcome::UNDECIDED && battle.turn < TURN_LIMIT) {
        if (battle.inputState == InputState::CARD_SELECT) {
            auto picks = search::Action::enumerateCardSelectActions(battle);
            picks[luck.random(int(picks.size()) - 1)].execute(battle);
            continue;
        }
        const int target = std::max(0, battle.monsters.getFirstTargetable());
        search::Action plays[15];
        int count = 0;
        for (int slot = 0; battle.isCardPlayAllowed() && slot < battle.cards.cardsInHand; ++slot)
            if (battle.cards.hand[slot].canUse(battle, target, false)) plays[count++] = {Kind::CARD, slot, target};
        for (int slot = 0; battle.potionCount && slot < battle.potionCapacity; ++slot)
            if (search::Action drink(Kind::POTION, slot, target); drink.isValidAction(battle)) plays[count++] = drink;
        const auto play = count ? plays[luck.random(count - 1)] : search::Action(Kind::END_TURN);
        played += play.getActionType() == Kind::CARD;
        play.execute(battle);
    }
    const bool won = battle.outcome == Outcome::PLAYER_VICTORY;
    int hp = won ? battle.player.curHp : 0;
    if (won && game.relics.size()) {
        // Some relics heal on the way out, and the next fight must not see their counters.
        const auto before = std::tuple(game.curHp, game.maxHp, game.relics.relics);
        game.curHp = hp, game.maxHp = battle.player.maxHp;
        battle.updateRelicsOnExit(game);
        if (game.hasRelic(RelicId::FACE_OF_CLERIC)) game.playerIncreaseMaxHp(1);
        hp = game.curHp;
        std::tie(game.curHp, game.maxHp, game.relics.relics) = before;
    }
    return {double(won), double(hp), double(std::min(battle.turn + 1, TURN_LIMIT)), double(played)};
}

int main(int, char **argv) {
    const int fights = std::stoi(argv[2]);
    std::ifstream rows(argv[1]);
    std::string line;
    std::getline(rows, line);
    std::puts("id,ascension,deck,relics,potions,encounter,fights,win,win_se,hp_left,hp_left_se,turns,turns_se,cards_played,cards_played_se");
    while (std::getline(rows, line)) {
        const auto cells = split(line, ',');
        auto game = gameOf(cells);
        const auto encounter = lookUp<MonsterEncounter>(monsterEncounterEnumNames, cells[5]);
        Random luck(7);
        std::array<double, 4> sums{}, squares{};
        for (int n = 0; n < fights; ++n) {
            game.seed = luck.nextLong();
            const auto figures = fight(game, encounter, luck);
            for (int i = 0; i < 4; ++i) sums[i] += figures[i], squares[i] += figures[i] * figures[i];
        }
        for (int i = 0; i < 6; ++i) std::printf("%s,", cells[i].c_str());
        std::printf("%d", fights);
        for (int i = 0; i < 4; ++i) {
            const double mean = sums[i] / fights;
            std::printf(",%.5f,%.5f", mean, std::sqrt(std::max(0.0, squares[i] / fights - mean * mean) / fights));
        }
        std::puts("");
    }
}
