"""What is done with a model while it is recorded. Each function returns a step to call."""

import functools

import torch
from torch import optim

SEQUENCE = 24

ADAMW = functools.partial(optim.AdamW, lr=1e-4, foreach=True)
FUSED_ADAMW = functools.partial(optim.AdamW, lr=1e-4, fused=True)
SGD = functools.partial(optim.SGD, lr=0.01, momentum=0.9, weight_decay=1e-4, foreach=True)
PLAIN_ADAGRAD = functools.partial(optim.Adagrad, lr=0.01, foreach=False)


def tokens(model, batch=2, padding=5, left=False):
    """A batch whose last sequence is shorter than the others by `padding`."""
    ids = torch.randint(4, model.config.get_text_config().vocab_size - 4, (batch, SEQUENCE))
    mask = torch.ones_like(ids)
    mask[-1, SEQUENCE - padding :] = 0
    return {"input_ids": ids, "attention_mask": mask.flip(1) if left else mask}


def images(size, batch=1, channels=3):
    return torch.randn(batch, channels, size, size)


def inference(model, *args, **kwargs):
    return _without_gradients(model, functools.partial(model, *args, **kwargs))


def generation(model, inputs, **options):
    """The prefill, and one step of decoding from the cache."""
    options = {"max_new_tokens": 2, "min_new_tokens": 2, "do_sample": False, **options}
    return _without_gradients(model, functools.partial(model.generate, **inputs, **options))


def denoising(model, scheduler, latents, predict):
    """The first step of a sampler with classifier-free guidance."""
    scheduler.set_timesteps(20)

    def step():
        time = scheduler.timesteps[0]
        plain, guided = predict(torch.cat([latents] * 2), time.expand(2)).chunk(2)
        return scheduler.step(plain + 4.5 * (guided - plain), time, latents)

    return _without_gradients(model, step)


def _without_gradients(model, step):
    model.eval()
    return torch.no_grad()(step)


def training(model, loss, make_optimiser, autocast=None, clip=False):
    """One step. The optimiser's state is made in it, as in a program's first."""
    model.train()
    optimiser = make_optimiser(model.parameters())
    scaler = torch.amp.GradScaler("cpu", init_scale=16.0, enabled=autocast == torch.float16)

    def step():
        with torch.autocast("cpu", autocast, enabled=autocast is not None):
            value = loss()
        scaler.scale(value).backward()
        if clip:
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        scaler.step(optimiser)
        scaler.update()
        return value.item()

    return step
