"""Fine-tune a small language model with TRL's GRPO, rewarded by what each move is worth.

    pip install trl peft
    python examples/grpo.py [STEPS]

A game's result says little about any one of its moves, so `move_values` judges each reply.
"""

import random
import sys
from statistics import mean

import torch
from datasets import Dataset
from peft import LoraConfig
from scipy import stats
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from uno_env import Rules, UnoError, agents

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Where `draw` is always legal, a model soon learns to say nothing else.
RULES = Rules.preset("simple", voluntary_draw=False)
STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 24
REPLIES_A_PROMPT, TEST_POSITIONS = 6, 60
# Two cores can afford the model's last layers, and the prompt without its rules and its events.
TRAINED_LAYERS, PARAGRAPHS_READ = list(range(22, 30)), slice(-4, None)
HAS_GPU = torch.cuda.is_available()
# Most processors only emulate bfloat16, which is many times slower than float32.
BFLOAT16 = HAS_GPU and torch.cuda.is_bf16_supported(including_emulation=False)
# So small a model seldom keeps to a format, so its reply is begun for it, and ends with the line.
OPENING, LONGEST_REPLY = "Move:", 8
NO_MOVE = 1.0  # the cost of a reply that has no legal move. No move can cost more.

tokenizer = AutoTokenizer.from_pretrained(MODEL)


def positions(seeds):
    """A prompt and its view from each seed's game of self-play."""
    env, teacher = agents.text_env(RULES), agents.load("heuristic")
    for seed in seeds:
        env.reset(seed=seed)
        met = []
        while not env.game.is_over:
            view = env.view(env.agent_selection)
            paragraphs = env.observe(env.agent_selection).split("\n\n")[PARAGRAPHS_READ]
            chat = [{"role": "user", "content": "\n\n".join(paragraphs)}]
            text = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
            met.append((text + OPENING, view))
            env.step(view.rules.actions[teacher.act(view)])
        yield random.Random(seed).choice(met)


def cost(completion, view):
    """The chance of winning that the reply's move gives up, or None if it has no legal move."""
    try:
        move = agents.read_move(OPENING + completion.partition("\n")[0], view)
    except UnoError:
        return None
    values = {name: each.value for name, each in agents.move_values(view, playouts=2000).items()}
    return max(values.values()) - values[view.rules.actions[move]]


def report(title, model):
    """How the model's likeliest replies fare, in games that it isn't trained on."""
    costs = []
    for prompt, view in positions(range(TEST_POSITIONS)):
        tokens = tokenizer(prompt, return_tensors="pt").to(model.device)
        written = model.generate(**tokens, max_new_tokens=LONGEST_REPLY, do_sample=False)
        reply = tokenizer.decode(written[0, tokens.input_ids.shape[1] :], skip_special_tokens=True)
        costs.append(cost(reply, view))
    legal = [each for each in costs if each is not None]
    low, high = stats.binomtest(len(legal), len(costs)).proportion_ci(method="wilson")
    print(f"{title}: {len(legal) / len(costs):.1%} ({low:.1%} to {high:.1%}) of replies are legal.")
    if len(legal) > 1:
        low, high = stats.ttest_1samp(legal, 0).confidence_interval()
        print(f"Those cost {mean(legal):.1%} ({low:.1%} to {high:.1%}) of the chance to win.")


views = dict(positions(range(TEST_POSITIONS, TEST_POSITIONS + STEPS)))


def reward(prompts, completions, **_):
    costs = map(cost, completions, (views[prompt] for prompt in prompts))
    return [-(NO_MOVE if each is None else each) for each in costs]


config = GRPOConfig(
    output_dir="runs/grpo",
    max_steps=STEPS,
    learning_rate=1e-3,
    num_generations=REPLIES_A_PROMPT,
    per_device_train_batch_size=REPLIES_A_PROMPT,
    max_completion_length=LONGEST_REPLY,
    use_cpu=not HAS_GPU,
    bf16=BFLOAT16,
    model_init_kwargs={"dtype": "bfloat16" if BFLOAT16 else "float32"},
    gradient_checkpointing=False,
    save_strategy="no",
    report_to="none",
)
prompts = Dataset.from_dict({"prompt": list(views)})
adapter = LoraConfig(
    task_type="CAUSAL_LM",
    r=16,
    lora_alpha=32,
    target_modules=["q_proj", "k_proj", "v_proj", "o_proj", "down_proj"],
    layers_to_transform=TRAINED_LAYERS,
)
trainer = GRPOTrainer(MODEL, reward, config, prompts, peft_config=adapter)
report("Before", trainer.model)
trainer.train()
report("After", trainer.model)
trainer.save_model()
